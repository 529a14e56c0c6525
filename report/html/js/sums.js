/* Adds up rows that the user chose, by the rules of base/count.c and report/figures/metrics.c. */

const STATES = ['empty', 'exact', 'estimated', 'partial', 'not-counted'];
const SIGNS = {estimated: '~', partial: '*'};
const RATES = {
  hit: ratio => 1 - ratio,
  miss: ratio => ratio,
  ratio: ratio => ratio,
  factor: ratio => ratio,
  'per-thousand': ratio => 1000 * ratio,
};

/* The error beyond which a percentage, and any other rate, is not shown. */
const SWAMPING_POINTS = 0.1,
  SWAMPING_PART = 0.5;

const isPercentage = column => ['hit', 'miss'].includes(column.kind);
const cellState = cell => cell[2]?.state ?? (cellValue(cell) == null ? 'empty' : 'exact');
const worseState = (a, b) => (STATES.indexOf(a) > STATES.indexOf(b) ? a : b);

/* A sum is no better than its worst part, and known plus not counted is partial. Of the errors of
 * --fast, noise partly cancels and bias does not. */
function total(cells, combine = (a, b) => a + b) {
  let value = null,
    state = 'empty',
    noise = 0,
    bias = 0;
  for (const cell of cells) {
    state = worseState(state, cellState(cell));
    if (cellValue(cell) != null) value = combine(value ?? 0, cellValue(cell));
    if (cell[2]?.noise) noise = Math.hypot(noise, cell[2].noise);
    bias += cell[2]?.bias ?? 0;
  }
  if (state === 'not-counted' && value != null) state = 'partial';
  return {value, state, error: noise + bias};
}

/* Rounded up: the points of a percentage, or else a part of the figure. */
function errorText(column, {value, error}) {
  const roundedUp = number => Math.ceil(number * (1 - 1e-6));
  if (isPercentage(column)) return tenths(roundedUp(1000 * error) / 10, '');
  return error >= value ? quantityText(column, error) : `${roundedUp((100 * error) / value)}%`;
}

function summedCell(column, {value, state, error}, {few = false, impossible = false} = {}) {
  if (value == null) return column.ofProcess && state === 'empty' ? NO_CELL : ['-', null, {state}];
  if (!Number.isFinite(value)) return [impossible ? '!n/a' : 'n/a', null];
  const sign = impossible ? '!' : (SIGNS[state] ?? '');
  const extras = {state, weak: few || impossible, signed: sign !== ''};
  if (error > 0) extras.error = errorText(column, {value, error});
  return [sign + quantityText(column, value), value, extras];
}

/* The cells of a rate's two counts in one row. If either is unknown, both are. */
function halvesOf(column, cells) {
  if (column.ofProcess) {
    const cell = cells[column.index];
    return cell[2]?.halves?.map(half => ['', half, {state: cell[2].state}]) ?? [cell, cell];
  }
  const [part, whole] = [cells[column.part], cells[column.whole]];
  return [cellValue(whole) == null ? whole : part, cellValue(part) == null ? part : whole];
}

function summedRate(run, column, rows) {
  const halves = rows.map(cells => halvesOf(column, cells));
  const [part, whole] = [0, 1].map(half => total(halves.map(pair => pair[half])));
  const state = worseState(part.state, whole.state),
    ratio = part.value / whole.value;
  const value = part.value == null ? null : RATES[column.kind](ratio);
  const scale = column.kind === 'per-thousand' ? 1000 : 1,
    error = (scale * (part.error + ratio * whole.error)) / whole.value;
  const bearable = isPercentage(column) ? SWAMPING_POINTS : SWAMPING_PART * value;
  if (part.error + whole.error > 0 && !(error <= bearable))
    return ['~?', null, {state, signed: true}];
  return summedCell(
    column,
    {value, state, error},
    {few: whole.value < run.fewAccesses, impossible: isPercentage(column) && ratio > 1},
  );
}

/* `rows` and the result have a cell for each of the columns. A share is of the whole run. */
function sumCells(run, rows, columns = run.columns) {
  const cellsOf = column => rows.map(cells => cells[column.index]);
  return columns.map(column => {
    if (column.kind === 'vs-parent' || rows.length === 0) return NO_CELL;
    if (column.kind in RATES) return summedRate(run, column, rows);
    if (column.kind === 'share') {
      const {value, state} = total(cellsOf(run.lead)),
        whole = cellValue(run.total[run.lead.index]);
      return value != null && whole ? summedCell(column, {value: value / whole, state}) : NO_CELL;
    }
    const takesLargest = ['elapsed', 'memory'].includes(column.kind);
    return summedCell(column, total(cellsOf(column), takesLargest ? Math.max : undefined));
  });
}
