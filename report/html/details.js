/* All that is known about the selected row. */

const MOST_LISTED = 200;

function detailFacts(page, item) {
  if (item.members) return [['Processes', `${item.members.length}`]];
  const parent = item.parent && element('button.link', {type: 'button'}, item.parent.label);
  if (parent) parent.onclick = () => page.reveal(item.parent);
  return [
    ['PID', item.pid],
    ['Rank', item.rank],
    ['Started at', duration(item.start)],
    ['Lasted', duration(item.end - item.start)],
    ['Outcome', item.outcome],
    ['Children', item.children?.length],
    ['Parent', parent],
  ].filter(([, value]) => value != null);
}

function crashSection(frames) {
  return (
    frames && [
      element('h3', {}, 'Stack at the crash'),
      element(
        'ol.crash',
        {start: 0},
        frames.map(frame =>
          element(
            'li.code',
            {},
            frame.function,
            element('span.dim', {title: frame.path}, frame.place && `  ${frame.place}`),
          ),
        ),
      ),
    ]
  );
}

function functionRow(hot) {
  const callers = hot.callers.map(caller => `${caller.function} (${cellText(caller.share)})`);
  return [
    element(
      'td',
      {},
      element(
        'div',
        {title: hot.function},
        element('span.code', {}, hot.function),
        element('span.dim', {title: hot.path}, hot.place && ` ${hot.place}`),
      ),
      element(
        'div.dim',
        {title: callers.join('\n')},
        callers.length > 0 ? `called by ${callers.join(', ')}` : null,
      ),
    ),
    addMeter(element('td', {}, cellText(hot.share)), cellValue(hot.share)),
    element('td', {}, hot.samples.toLocaleString('en')),
  ];
}

function profileSection(run, profile) {
  if (!profile) return null;
  const lost = profile.lost > 0 ? `, ${profile.lost.toLocaleString('en')} more lost` : '';
  const sampled = `${plural(profile.samples, 'sample', 'samples')} of ${run.sampledEvent ?? 'an unknown event'}${lost}`;
  return [
    element('h3', {}, 'Top functions ', element('span.dim', {}, `(${sampled})`)),
    element(
      'div.functions',
      {},
      table(['FUNCTION', 'SHARE', 'SAMPLES'], profile.functions.map(functionRow)),
    ),
  ];
}

function figureSection(run, item) {
  const sets = item.children && isReal(item) ? [item.own, subtreeCells(item)] : [item.own];
  const exactly = (cell, column) =>
    column.kind === 'count' && cellValue(cell) >= 10_000
      ? element('span.dim', {}, `${cellValue(cell).toLocaleString('en')}\u2003`)
      : '';
  const rows = run.columns
    .filter(column => sets.some(cells => cellText(cells[column.index])))
    .map(column => [
      element('td', {}, column.key),
      sets.map(cells =>
        element(
          'td',
          {},
          exactly(cells[column.index], column),
          cellElement(run, 'span', cells[column.index], {}),
        ),
      ),
    ]);
  const notes = new Set(
    sets
      .flat()
      .map(cell => run.cellNotes[cell[2]?.note])
      .filter(Boolean),
  );
  return rows.length === 0
    ? null
    : [
        element('h3', {}, run.simulated ? 'Figures (simulated)' : 'Figures'),
        element(
          'div.figures',
          {},
          table(sets.length > 1 ? ['', 'OWN', 'WITH DESCENDANTS'] : [], rows),
        ),
        [...notes].map(note => element('p.inexact', {}, note)),
      ];
}

function partSection(run, title, heading, parts) {
  if (!parts) return null;
  return [
    element(
      'h3',
      {},
      parts.length > MOST_LISTED ? `${title} (the first ${MOST_LISTED} of ${parts.length})` : title,
    ),
    countTable(run, heading, parts.slice(0, MOST_LISTED)),
  ];
}

function showDetails(page, item) {
  const {run} = page;
  const about = [
    element('div.title', {}, element('h2', {}, item.label), badges(item)),
    item.command && element('p.code.command', {}, item.command),
    element(
      'dl.facts',
      {},
      detailFacts(page, item).map(([name, value]) =>
        element('div', {}, element('dt', {}, name), element('dd', {}, value)),
      ),
    ),
  ];
  const stacks = [crashSection(item.crash), profileSection(run, item.profile)];
  const figures = [
    figureSection(run, item),
    partSection(run, 'Programs that it ran', 'COMMAND', item.execs),
    partSection(run, 'Threads', 'TID', item.threads),
  ];
  const blocks = [about, stacks, figures].filter(block => block.some(Boolean));
  fill(
    $('details'),
    blocks.map(block => element('div', {}, block)),
  );
  $('details').scrollTop = 0;
}
