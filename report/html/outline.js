/* Which rows the grid has, in what order. An item is a process, or the sum of a program's.
 * Nothing here recurses, since a tree may be as deep as it is large. */

/* The others are the titles of a merged run's branches. */
const isReal = process => process.pid != null;

const subtreeCells = item => (item.summed ??= item.own.map((cell, i) => item.subtree?.[i] ?? cell));

class Outline {
  constructor(run) {
    this.run = run;
    this.layout = 'tree';
    this.withDescendants = false;
    this.order = null; /* {column, ascending}, or null for the order of birth */
    this.found = null; /* the processes that match the search, or null without one */
    this.collapsed = new Set();
    this.roots = [];
    const members = new Map(run.programs.map(program => [program.label, (program.members = [])]));
    run.processes.forEach((process, id) => {
      process.id = id;
      process.parent = run.processes[process.parent];
      process.depth = process.parent ? process.parent.depth + 1 : 0;
      (process.parent ? (process.parent.children ??= []) : this.roots).push(process);
      members.get(process.program)?.push(process);
    });
    this.update();
  }

  cells(item) {
    return this.withDescendants ? subtreeCells(item) : item.own;
  }

  matches(item) {
    return (
      !this.found ||
      this.found.has(item) ||
      Boolean(item.members?.some(process => this.found.has(process)))
    );
  }

  /* Every word must be in the command line, in any letter case, or be the pid. */
  search(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    this.collapsed.clear();
    this.found =
      words.length === 0
        ? null
        : new Set(
            this.run.processes.filter(process => {
              process.haystack ??= (process.command ?? process.label).toLowerCase();
              return words.every(
                word => process.haystack.includes(word) || word === String(process.pid),
              );
            }),
          );
  }

  sortKey(item) {
    const {column} = this.order;
    if (column.kind === 'command') return item.label;
    if (column.kind === 'pid') return item.members?.length ?? item.pid;
    return cellRank(this.cells(item)[column.index]);
  }

  /* Rows without a figure to rank come last in either direction. */
  sorted(items) {
    if (!this.order) return items;
    const sign = this.order.ascending ? 1 : -1;
    return items
      .map(item => [this.sortKey(item), item])
      .sort(([a], [b]) => (a == null) - (b == null) || sign * ((a > b) - (a < b)))
      .map(([, item]) => item);
  }

  /* The matches and their ancestors. */
  kept() {
    const kept = new Set();
    for (let process of this.found)
      for (; process && !kept.has(process); process = process.parent) kept.add(process);
    return kept;
  }

  treeRows() {
    const kept = this.found && this.kept();
    const shown = (items = []) => (kept ? items.filter(item => kept.has(item)) : items);
    const rows = [],
      stack = [];
    const push = items => [...this.sorted(items)].reverse().forEach(item => stack.push(item));
    push(shown(this.roots));
    while (stack.length > 0) {
      const item = stack.pop(),
        children = shown(item.children);
      const expanded = children.length > 0 ? !this.collapsed.has(item) : null;
      rows.push({item, depth: item.depth, expanded});
      if (expanded) push(children);
    }
    return rows;
  }

  flatRows(items) {
    return this.sorted(items.filter(item => this.matches(item))).map(item => ({
      item,
      depth: 0,
      expanded: null,
    }));
  }

  update() {
    const {processes, programs} = this.run;
    this.rows =
      this.layout === 'tree'
        ? this.treeRows()
        : this.flatRows(this.layout === 'list' ? processes.filter(isReal) : programs);
  }

  indexOf(item) {
    return this.rows.findIndex(row => row.item === item);
  }

  toggle(item) {
    if (!this.collapsed.delete(item)) this.collapsed.add(item);
  }

  /* A lone root stays open, since by itself it would show nothing. */
  collapseAll() {
    this.collapsed = new Set(this.run.processes.filter(process => process.children));
    if (this.roots.length === 1) this.collapsed.delete(this.roots[0]);
  }

  expandTo(process) {
    for (let above = process.parent; above; above = above.parent) this.collapsed.delete(above);
  }
}
