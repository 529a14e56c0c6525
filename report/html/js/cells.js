/* A cell is [text, value, extras], as cells.c writes it. `extras` is absent for a plain, exact
 * figure, and may have:
 *   state        estimated, partial or not-counted
 *   note         an index into run.cellNotes
 *   weak         it is not to be ranked
 *   signed       the text starts with ~, * or !
 *   error        under --fast, what follows the figure's plus-or-minus sign
 *   noise, bias  the two parts of a count's error
 *   halves       the two counts of a rate that has no columns for them */

const NO_CELL = ['', null];

const cellText = cell => cell[0];
const cellValue = cell => cell[1];
const cellSign = cell => (cell[2]?.signed ? cellText(cell)[0] : '');
const cellError = cell => (cell[2]?.error ? `\u00b1${cell[2].error}` : '');
const cellNote = (run, cell) => run.cellNotes[cell[2]?.note];

/* Null for a figure that has no place in a ranking, such as a rate from a handful of accesses. */
const cellRank = cell => (cell[2]?.weak ? null : cell[1]);

function cellElement(run, selector, cell, column, attributes = {}) {
  const made = element(selector, {title: cellNote(run, cell), ...attributes}, cellText(cell));
  if (cellError(cell)) made.append(element('span.error', {}, cellError(cell)));
  if (cellValue(cell) != null && cellSign(cell)) made.classList.add('inexact');
  else if (cellValue(cell) == null || cell[2]?.weak) made.classList.add('dim');
  if (column.kind === 'share') addMeter(made, cellValue(cell) ?? 0);
  return made;
}

function addMeter(target, part) {
  target.classList.add('meter');
  target.style.setProperty('--fill', `${100 * clamp(part, 0, 1)}%`);
  return target;
}

/* Leaves out the figures that only processes have, if none of the sets of cells has them. */
const measuredColumns = (columns, sets) =>
  columns.filter(
    column =>
      !(column.ofProcess || ['cpu', 'elapsed', 'memory', 'vs-parent'].includes(column.kind)) ||
      sets.some(cells => cellValue(cells[column.index]) != null),
  );

/* A row for each CPU, thread, exec or region. `number` is its TID or its count of calls. */
function partTable(run, headings, allColumns, parts) {
  const columns = measuredColumns(
    allColumns,
    parts.map(part => part.own),
  );
  return element(
    'div.wide',
    {tabindex: 0},
    table(
      [...headings, ...columns.map(column => column.heading)],
      parts.map(({label, number, own}) => [
        element('td.code', {}, label),
        number != null ? element('td', {}, number) : null,
        columns.map(column => cellElement(run, 'td', own[column.index], column)),
      ]),
    ),
  );
}

const outcomeBadge = (process, text = process.outcome) =>
  process.failed ? element('span.badge.failed', {title: process.outcome}, text) : null;

const flagBadges = process =>
  process.flags?.map(({text, meaning}) => element('span.badge', {title: meaning ?? text}, text));
