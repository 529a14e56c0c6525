/* Says in words what SHARE, VS PARENT and COST are, in general and for one row. */

/* For each kind of rate that VS PARENT may compare: its name, and the words of a sentence. */
const VERSUS_WORDS = {
  hit: {
    noun: 'L1d miss rate',
    claim: times => `misses L1d ${times} times as often`,
    figure: hitRate => percentText(1 - hitRate),
  },
  'per-thousand': {
    noun: 'cost per instruction',
    claim: times => `costs ${times} times as much per instruction`,
    figure: cost =>
      `${cost >= 100 ? ratioText(cost / 1000) : Number((cost / 1000).toPrecision(2))} cycles`,
  },
};

function columnMeaning(run, column) {
  if (column.kind === 'share') return `its part of the whole run's ${run.lead.noun}`;
  if (column.kind === 'vs-parent')
    return `its ${VERSUS_WORDS[run.versus.kind].noun}, as a multiple of its parent's`;
  if (column.cyclesOf || column.ofProcess) return `the estimated ${column.noun}`;
  return column.estimate;
}

/* "has 74.1% of the run's L1d misses: 300.0k of 405.0k" */
function shareSentence(run, cell, cells) {
  const [own, all] = [cells, run.total].map(set => cellText(set[run.lead.index]));
  const unit = run.lead.estimate ? ' cycles, by estimate' : '';
  return `has ${cellText(cell)} of the run's ${run.lead.noun}: ${own} of ${all}${unit}`;
}

/* "misses L1d 2.0 times as often as its parent: 2.8% against 1.4%" */
function versusSentence(run, cell, {own: itemCells, parent: above}, cells) {
  const [other, parentCells] =
    cells === itemCells ? ['its parent', above.own] : ["its parent's subtree", subtreeCells(above)];
  const {claim, figure} = VERSUS_WORDS[run.versus.kind];
  const [own, parent] = [cells, parentCells]
    .map(set => set[run.versus.index])
    .map(rate => cellSign(rate) + figure(cellValue(rate)));
  const doubt = cell[2]?.weak ? ', which is too doubtful to rank' : '';
  return `${claim(cellText(cell).replace(/x$/, ''))} as ${other}: ${own} against ${parent}${doubt}`;
}

/* Null for any other column, and for a cell without a figure. `cells` are the item's own, or
 * those of its subtree. */
function cellSentence(run, item, cells, column) {
  const cell = cells[column.index];
  if (cellValue(cell) == null) return null;
  if (column.kind === 'share') return shareSentence(run, cell, cells);
  return column.kind === 'vs-parent' ? versusSentence(run, cell, item, cells) : null;
}

/* The subject of a row's sentences. */
const subjectOf = (item, cells) =>
  item.children && cells !== item.own ? 'With its descendants it' : 'It';

/* "It has 74.1% of ... It misses L1d 2.0 times ..." */
const itemSentences = (run, item, cells) =>
  run.columns
    .map(column => cellSentence(run, item, cells, column))
    .filter(Boolean)
    .map(sentence => `${subjectOf(item, cells)} ${sentence}.`)
    .join(' ');

/* "L1d hit rate" */
function columnWords(run, column) {
  if (column.kind === 'share') return `share of the run's ${run.lead.noun}`;
  if (column.kind === 'vs-parent')
    return `${VERSUS_WORDS[run.versus.kind].noun} against its parent's`;
  const unsaid = column.estimate && !column.noun.includes('estimate');
  return unsaid ? `${column.noun} (estimate)` : column.noun;
}

/* The key under the table. */
const columnKey = (run, columns) =>
  columns
    .filter(column => columnMeaning(run, column))
    .map(column =>
      element('span', {}, element('b', {}, column.heading), ` is ${columnMeaning(run, column)}.`),
    );
