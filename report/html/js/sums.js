/* Adds up rows that the user chose, by the rules of base/count.c and report/figures/metrics.c. */

const STATES = ['empty', 'exact', 'estimated', 'partial', 'not-counted'];
const SIGNS = {estimated: '~', partial: '*'};
const RATES = {
  hit: ratio => 1 - ratio,
  miss: ratio => ratio,
  ratio: ratio => ratio,
  'per-thousand': ratio => 1000 * ratio,
};

const cellState = cell => cell[2]?.state ?? (cellValue(cell) == null ? 'empty' : 'exact');
const worseState = (a, b) => (STATES.indexOf(a) > STATES.indexOf(b) ? a : b);

/* A sum is no better than its worst part, and known plus not counted is partial. */
function total(cells, combine = (a, b) => a + b) {
  let value = null,
    state = 'empty';
  for (const cell of cells) {
    state = worseState(state, cellState(cell));
    if (cellValue(cell) != null) value = combine(value ?? 0, cellValue(cell));
  }
  return {value, state: state === 'not-counted' && value != null ? 'partial' : state};
}

function summedCell(column, {value, state}, {few = false, impossible = false} = {}) {
  if (value == null) return ['-', null, {state}];
  if (!Number.isFinite(value)) return [impossible ? '!n/a' : 'n/a', null];
  const sign = impossible ? '!' : (SIGNS[state] ?? '');
  const doubts = {state, weak: few || impossible, signed: sign !== ''};
  return [sign + quantityText(column, value), value, doubts];
}

/* Only rows that have both of the rate's counts go into it. */
function summedRate(run, column, rows) {
  const half = (wanted, other) =>
    total(rows.map(cells => (cellValue(cells[other]) == null ? cells[other] : cells[wanted])));
  const part = half(column.part, column.whole),
    whole = half(column.whole, column.part);
  const value = part.value == null ? null : RATES[column.kind](part.value / whole.value);
  return summedCell(
    column,
    {value, state: worseState(part.state, whole.state)},
    {
      few: whole.value < run.fewAccesses,
      impossible: ['hit', 'miss'].includes(column.kind) && part.value > whole.value,
    },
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
