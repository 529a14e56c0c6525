/* Which columns the grid has room for, and how wide each is. */

const PID_WIDTH = 58,
  CELL_PADDING = 10,
  ROW_PADDING = 8;

/* In pixels, in the font of `.code` in page.css. */
const CHARACTER_WIDTH = 7.25;

/* Room for its heading with the sorting arrow, and for any of its figures in the total's bold. */
function columnWidth(run, {heading, index}) {
  const shapes = new Set();
  const add = cells => {
    const cell = cells?.[index] ?? NO_CELL;
    shapes.add((cellText(cell) + cellError(cell)).replace(/\d/g, '0'));
  };
  add(run.total);
  for (const process of run.processes) [process.own, process.subtree].forEach(add);
  const context = document.createElement('canvas').getContext('2d');
  const measure = (size, text) => {
    context.font = `600 ${size}px system-ui, sans-serif`;
    return context.measureText(text).width;
  };
  /* Sums of a search may be longer than any of these, and start with a sign. */
  const widths = [...shapes, '~000.0M'].map(shape => measure(12.5, shape));
  return Math.ceil(Math.max(measure(10.5, `\u25be${heading}`) - 3, ...widths) + CELL_PADDING - 4);
}

const widthOfColumns = columns => columns.reduce((sum, column) => sum + column.width, ROW_PADDING);

/* Drops the least important, and of equals the rightmost, until the rest fit in `room` pixels. */
function fittingColumns(columns, room, sortedBy) {
  const worth = column =>
    column === sortedBy || column.leads || ['share', 'vs-parent'].includes(column.kind)
      ? Infinity
      : column.importance;
  const spare = columns
    .filter(column => worth(column) < Infinity)
    .sort((a, b) => worth(b) - worth(a));
  let kept = columns;
  while (widthOfColumns(kept) > room && spare.length > 0) {
    const dropped = spare.pop();
    kept = kept.filter(column => column !== dropped);
  }
  return kept;
}

/* The longest of an item's labels that fits in `room` pixels, or else the shortest. Each differs
 * from other commands' labels, which one that is merely cut off might not. */
function fittingLabel(item, room, characterWidth = CHARACTER_WIDTH) {
  const labels = [item.label, ...(item.shorterLabels ?? [])];
  return labels.find(label => label.length * characterWidth <= room) ?? labels.at(-1);
}
