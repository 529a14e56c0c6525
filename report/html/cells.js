/* A cell is [text, value, doubts], as cells.c writes it. Every figure arrives computed and
 * formatted, so the page can't disagree with the text report. */

const cellText = cell => cell[0];
const cellValue = cell => cell[1];

/* Null for a figure that has no place in a ranking, such as a rate from a handful of accesses. */
const cellRank = cell => (cell[2]?.weak ? null : cell[1]);

function cellElement(run, selector, cell, column, attributes = {}) {
  const note = run.cellNotes[cell[2]?.note];
  const made = element(selector, {title: note, ...attributes}, cellText(cell));
  if (cellValue(cell) != null && cell[2]?.signed) made.classList.add('inexact');
  else if (cellValue(cell) == null || cell[2]?.weak) made.classList.add('dim');
  if (column.kind === 'share') addMeter(made, cellValue(cell) ?? 0);
  return made;
}

function addMeter(target, part) {
  target.classList.add('meter');
  target.style.setProperty('--fill', `${100 * clamp(part, 0, 1)}%`);
  return target;
}

/* A row for each CPU, thread or exec. */
function countTable(run, heading, parts) {
  return table(
    [heading, ...run.countColumns.map(column => column.heading)],
    parts.map(({label, own}) => [
      element('td.code', {}, label),
      run.countColumns.map(column => cellElement(run, 'td', own[column.index], column)),
    ]),
  );
}

const badges = item =>
  item.marks?.map(({text, bad, meaning}) =>
    element(bad ? 'span.badge.failed' : 'span.badge', {title: meaning ?? text}, text),
  );
