/* Where the estimated cycles go, with --breakdown, as a bar in parts. */

/* Nothing if the cells have no parts. `nameOf` gives what to call a column's part. */
function breakdownElements(run, columns, cells, nameOf) {
  const parts = columns
    .filter(column => column.cyclesOf)
    .map((column, i) => ({column, cell: cells[column.index], colour: `part-${i}`}));
  if (parts.every(({cell}) => cellValue(cell) == null)) return null;
  const ipc = columns.find(column => column.isIpc);
  /* A part that is unknown leaves a gap. */
  const piece = ({cell, colour}) =>
    cellValue(cell) ? element(`i.${colour}`, {style: `width: ${100 * cellValue(cell)}%`}) : null;
  const name = ({column, cell, colour}) =>
    element(
      'span',
      {},
      element(`i.swatch.${colour}`),
      cellElement(run, 'span', cell, column),
      ` ${nameOf(column)}`,
    );
  return [
    element('div.parts', {}, parts.map(piece)),
    element(
      'div.part-names',
      {},
      parts.map(name),
      ipc && element('span', {}, 'IPC ', cellElement(run, 'span', cells[ipc.index], ipc)),
    ),
  ];
}

function breakdownSection(run, cells) {
  const content = breakdownElements(run, run.columns, cells, column => column.cyclesOf);
  return content && section('breakdown', 'Where the time goes (estimate)', content);
}

/* In a list of functions, the parts go by the table's short headings. */
const functionBreakdown = (run, cells) =>
  breakdownElements(run, run.breakdownColumns, cells, column => column.heading.toLowerCase());
