/* Which rows the grid has, in what order. An item is a process, or a group: the sum of a program's
 * processes or of a region's calls. Nothing here recurses, since a tree may be as deep as it is
 * large. */

const lowestIsWorst = column => ['hit', 'ratio'].includes(column.kind);

/* For each grouped layout, what a process adds to its groups. */
const GROUP_PARTS = {
  programs: process =>
    isReal(process) ? [{label: process.program, own: process.own, number: 1}] : [],
  regions: process => process.regions ?? [],
};

const flatRows = items => items.map(item => ({item, depth: 0, expanded: null}));

/* A process itself, or the one with the largest part of a group. */
function leadingProcess(run, item) {
  if (!item.members) return item;
  const weights = item.parts.map(cells => cellValue(cells[run.lead.index]) ?? -1);
  return item.members[weights.indexOf(weights.reduce((a, b) => Math.max(a, b)))];
}

class Outline {
  constructor(run) {
    this.run = run;
    this.layout = 'tree';
    this.withDescendants = false;
    this.order = null; /* {column, ascending}, or null for the layout's own order */
    this.found = null; /* the processes that match the search, or null without one */
    this.pinned = null; /* a process that has a row whatever the search and the layout */
    this.collapsed = new Set();
    this.rows = [];
  }

  get isGrouped() {
    return this.layout in GROUP_PARTS;
  }

  cells(item) {
    return this.sumsSubtrees ? subtreeCells(item) : item.own;
  }

  get sumsSubtrees() {
    return this.withDescendants && !this.isGrouped;
  }

  /* The processes whose figures the item's row sums. A region is only a part of each of its
   * processes, and neither samples nor intervals say which part, so it has none. */
  processesOf(item) {
    if (item.members) return item.isRegion ? [] : item.members;
    return this.sumsSubtrees ? withDescendants(item) : [item];
  }

  /* A group is made of matching processes only, so it always matches. */
  matches(item) {
    return !this.found || item.members != null || this.found.has(item);
  }

  search(query) {
    this.collapsed.clear();
    this.pinned = null;
    this.found = findProcesses(this.run, query);
    this.foundTotal =
      this.found &&
      sumCells(
        this.run,
        [...this.found].map(process => process.own),
      );
  }

  sortKey(item) {
    const {column} = this.order;
    if (column.kind === 'command') return item.label;
    if (column.kind === 'pid') return item.number ?? item.pid;
    return cellRank(this.cells(item)[column.index]);
  }

  /* The sort key of each branch of the tree: the worst figure among the matches in it. Rows that
   * include their descendants go by what they show. */
  branchKey() {
    const column = this.order?.column;
    if (column?.index == null || this.withDescendants) return item => this.sortKey(item);
    const {processes} = this.run,
      worse = lowestIsWorst(column) ? Math.min : Math.max;
    const keys = processes.map(process => (this.matches(process) ? this.sortKey(process) : null));
    for (const {id, parent} of processes.toReversed())
      if (parent && keys[id] != null)
        keys[parent.id] = worse(keys[parent.id] ?? keys[id], keys[id]);
    return item => keys[item.id];
  }

  /* Rows without a figure to rank come last in either direction. */
  sorted(items, keyOf = item => this.sortKey(item)) {
    if (!this.order) return items;
    const sign = this.order.ascending ? 1 : -1;
    return items
      .map(item => [keyOf(item), item])
      .sort(([a], [b]) => (a == null) - (b == null) || sign * ((a > b) - (a < b)))
      .map(([, item]) => item);
  }

  /* The matches, the pinned process, and their ancestors. */
  kept() {
    const kept = new Set();
    for (let process of [...this.found, this.pinned])
      for (; process && !kept.has(process); process = process.parent) kept.add(process);
    return kept;
  }

  treeRows() {
    const kept = this.found && this.kept(),
      keyOf = this.branchKey();
    const shown = (items = []) => (kept ? items.filter(item => kept.has(item)) : items);
    const rows = [],
      stack = [];
    const push = items =>
      this.sorted(items, keyOf)
        .toReversed()
        .forEach(item => stack.push(item));
    push(shown(this.run.roots));
    while (stack.length > 0) {
      const item = stack.pop(),
        children = shown(item.children);
      const expanded = children.length > 0 ? !this.collapsed.has(item) : null;
      rows.push({item, depth: item.depth, expanded});
      if (expanded) push(children);
    }
    return rows;
  }

  /* The programs or regions of the matching processes, the largest share first. */
  groups() {
    const {run} = this,
      groups = new Map();
    for (const process of this.found ?? run.processes) {
      for (const {label, own, number} of GROUP_PARTS[this.layout](process)) {
        if (!groups.has(label)) groups.set(label, {label, number: 0, members: [], parts: []});
        const group = groups.get(label);
        group.number += number;
        group.members.push(process);
        group.parts.push(own);
      }
    }
    const weight = group => cellValue(group.own[run.lead.index]) ?? -1;
    return [...groups.values()]
      .map(group => ({
        ...group,
        isRegion: this.layout === 'regions',
        own: sumCells(run, group.parts),
      }))
      .sort((a, b) => weight(b) - weight(a));
  }

  listed() {
    return this.run.processes.filter(
      process => isReal(process) && (this.matches(process) || process === this.pinned),
    );
  }

  /* The pinned process goes under its program. It may be in any number of regions, so there it
   * comes last. */
  groupRows() {
    const rows = flatRows(this.sorted(this.groups()));
    if (!this.pinned) return rows;
    const above = rows.findIndex(({item}) => this.processesOf(item).includes(this.pinned));
    const row = {item: this.pinned, depth: above < 0 ? 0 : 1, expanded: null};
    return rows.toSpliced(above < 0 ? rows.length : above + 1, 0, row);
  }

  update() {
    if (this.isGrouped) this.rows = this.groupRows();
    else if (this.layout === 'tree') this.rows = this.treeRows();
    else this.rows = flatRows(this.sorted(this.listed()));
  }

  /* The item's row, or -1. Groups are made anew by every update, and so go by their labels. */
  indexOf(wanted) {
    const isSameGroup = item =>
      wanted?.members && item.isRegion === wanted.isRegion && item.label === wanted.label;
    return this.rows.findIndex(({item}) => item === wanted || isSameGroup(item));
  }

  /* What to select in place of an item whose row may be gone: the same group with its present
   * members, a process's group, or a group's leading process. */
  successor(item) {
    const same = this.rows[this.indexOf(item)];
    if (same) return same.item;
    const process = leadingProcess(this.run, item);
    if (!this.isGrouped) return process;
    const row = this.rows.find(({item}) => item.members?.includes(process)) ?? this.rows[0];
    return row?.item ?? process;
  }

  toggle(item) {
    if (!this.collapsed.delete(item)) this.collapsed.add(item);
  }

  /* A lone root stays open, since by itself it would show nothing. */
  collapseAll() {
    const {processes, roots} = this.run;
    this.collapsed = new Set(processes.filter(process => process.children));
    if (roots.length === 1) this.collapsed.delete(roots[0]);
  }

  /* Gives a process a row, and leaves the search and the layout as they are. */
  pin(process) {
    this.pinned = process;
    for (let above = process.parent; above; above = above.parent) this.collapsed.delete(above);
  }
}
