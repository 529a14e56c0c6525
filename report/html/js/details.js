/* All that is known about the selected row. */

const MOST_LISTED = 200,
  LEAST_FOLDED_FIGURES = 6;

const section = (name, title, ...content) =>
  element(`section.${name}`, {}, element('h3', {}, title), content);

const firstListed = (title, items) =>
  items.length > MOST_LISTED
    ? `${title} (the first ${MOST_LISTED} of ${everyDigit(items.length)})`
    : title;

function detailFacts(page, item) {
  if (item.members)
    return [
      ['Processes', everyDigit(item.members.length)],
      ['Calls', item.isRegion ? everyDigit(item.number) : null],
    ];
  return [
    ['PID', item.pid],
    ['Rank', item.rank],
    ['Started at', duration(item.start)],
    ['Lasted', duration(item.end - item.start)],
    ['Outcome', item.outcome],
    ['Children', item.children?.length],
    ['Parent', item.parent && link(item.parent.label, () => page.goTo(item.parent))],
    ['Title', item.title && element('span.code', {}, item.title)],
    ['Joined as', item.joinedAs && element('span.code', {}, item.joinedAs)],
    ['Folder', item.cwd && element('span.code', {}, item.cwd)],
  ];
}

function aboutSection(page, item) {
  return element(
    'section.about',
    {},
    element(
      'div.title',
      {},
      element('h2', {}, item.label),
      outcomeBadge(item),
      flagBadges(item),
      item.critical ? element('span.badge.critical', {}, 'critical path') : null,
    ),
    element('p.meaning', {}, itemSentences(page.run, item, page.outline.cells(item))),
    item.command && element('p.code.command', {tabindex: 0}, item.command),
    element(
      'dl.facts',
      {},
      detailFacts(page, item)
        .filter(([, value]) => value != null)
        .map(([name, value]) =>
          element('div', {}, element('dt', {}, name), element('dd', {}, value)),
        ),
    ),
  );
}

/* The process's figures beside its parent's and its subtree's. Large counts have every digit
 * too. */
function figureSection(page, item) {
  const {run} = page;
  const sets = [
    [item.members ? 'SUM' : 'THIS', item.own, ''],
    item.parent && isReal(item.parent) && ['PARENT', item.parent.own, "the parent's "],
    item.children && isReal(item) && ['WITH DESCENDANTS', subtreeCells(item), "the subtree's "],
  ].filter(Boolean);
  const figure = (cell, column) =>
    element(
      'td',
      {},
      column.kind === 'count' && cellValue(cell) >= 10_000 && !cellError(cell)
        ? element('span.digits.dim', {}, everyDigit(cellValue(cell)))
        : null,
      cellElement(run, 'span', cell, {}),
    );
  const columns = run.columns.filter(column => cellText(item.own[column.index]));
  const usual = columns.filter(column => column.usual),
    folds = !page.allFigures && columns.length - usual.length >= LEAST_FOLDED_FIGURES;
  const unfold = () => {
    page.allFigures = true;
    showDetails(page, item);
    document.querySelector('.figures .wide').focus();
  };
  const shown = folds ? usual : columns;
  const rows = shown.map(column => [
    element('td', {}, columnWords(run, column)),
    sets.map(([, cells]) => figure(cells[column.index], column)),
  ]);
  if (rows.length === 0) return null;
  return section(
    'figures',
    run.simulated ? 'Figures (simulated)' : 'Figures',
    element('div.wide', {tabindex: -1}, table(['', ...sets.map(([heading]) => heading)], rows)),
    folds ? link(`${columns.length - usual.length} more figures`, unfold) : null,
    figureNotes(run, sets, shown),
  );
}

/* Each note once for each set of cells, with the figures that it is about. */
function figureNotes(run, sets, columns) {
  return sets.map(([, cells, whose]) => {
    const noteOn = column => cellNote(run, cells[column.index]);
    return [...new Set(columns.map(noteOn))].filter(Boolean).map(note => {
      const noted = columns.filter(column => noteOn(column) === note);
      const names = noted.map(column => columnWords(run, column)).join(', ');
      const signed = noted.some(column => cellSign(cells[column.index]));
      return element(signed ? 'p.inexact' : 'p.dim', {}, `${note} (${whose}${names}).`);
    });
  });
}

function partSection(run, {name, title, headings, columns = run.countColumns}, parts) {
  if (!parts) return null;
  return section(
    name,
    firstListed(title, parts),
    partTable(run, headings, columns, parts.slice(0, MOST_LISTED)),
  );
}

/* The processes that a group sums, the largest part first. */
function memberSection(page, group) {
  if (!group.members) return null;
  const {run} = page;
  const parts = group.members
    .map((process, i) => ({process, cell: group.parts[i][run.lead.index]}))
    .sort((a, b) => cellValue(b.cell) - cellValue(a.cell));
  const rows = parts.slice(0, MOST_LISTED).map(({process, cell}) => [
    element(
      'td',
      {},
      link(process.label, () => page.goTo(process)),
      ' ',
      outcomeBadge(process),
    ),
    element('td.dim', {}, process.pid),
    cellElement(run, 'td', cell, run.lead),
  ]);
  return section(
    'members',
    firstListed('Its processes', parts),
    table(['COMMAND', 'PID', run.lead.heading], rows),
  );
}

function showDetails(page, item) {
  const {run} = page;
  /* The leading figure and SHARE come first, where a phone shows them without scrolling. */
  const ranks = column => column.leads || column.kind === 'share';
  const regionColumns = run.columns
    .filter(column => column.usual)
    .sort((a, b) => ranks(b) - ranks(a));
  const execs = item.execs?.map(({command, own}) => ({label: command, own}));
  const scope = chosenScope(page, item);
  const findings = [
    crashSection(item.crash),
    functionSection(page, item, scope),
    memberSection(page, item),
    partSection(
      run,
      {name: 'regions', title: 'Regions', headings: ['REGION', 'CALLS'], columns: regionColumns},
      item.regions,
    ),
    partSection(run, {name: 'threads', title: 'Threads', headings: ['NAME', 'TID']}, item.threads),
    partSection(run, {name: 'execs', title: 'Programs that it ran', headings: ['COMMAND']}, execs),
  ].filter(Boolean);
  fill($('details'), [
    aboutSection(page, item),
    findings.length > 0 ? element('div.findings', {}, findings) : null,
    element(
      'div.measures',
      {},
      breakdownSection(run, page.outline.cells(item)),
      curveSection(page, item),
      dataSection(page, scope),
      figureSection(page, item),
    ),
  ]);
}
