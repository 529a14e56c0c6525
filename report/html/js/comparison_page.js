/* The page of a comparison, from what comparison_data.c wrote: the verdict, and lists of
 * changes. */

const FIRST_FINDINGS = 8,
  FINDINGS_AT_A_TIME = 200;

/* Puts what `make` gives in place of the link, and takes the focus there. */
function unfoldingRow(text, make) {
  const unfold = () => {
    const holder = row.parentElement.matches('.rest') ? row.parentElement : row,
      made = make();
    holder.replaceWith(...made);
    focusOn(made[0]);
  };
  const row = element('tr', {}, element('td', {colspan: 4}, link(text, unfold)));
  return row;
}

function changeRow(name, {values, change, tone, remark}) {
  return element(
    'tr',
    {},
    element('td', {}, name),
    values.map(value => element('td', {}, value)),
    element(
      'td',
      {},
      element(`span.${tone ?? 'dim'}`, {}, change),
      remark ? element(`span.${tone ?? 'dim'}.remark`, {}, remark) : null,
    ),
  );
}

/* The prominent changes, or else the first, and a link to the rest. */
function changeRows(changes) {
  const first = changes.filter(change => change.prominent);
  if (first.length === 0) first.push(...changes.slice(0, 1));
  const rest = changes.filter(change => !first.includes(change)),
    rows = some => some.map(change => changeRow(change.figure, change));
  if (rest.length < 2) return rows([...first, ...rest]);
  return [rows(first), unfoldingRow(`${rest.length} more figures`, () => rows(rest))];
}

/* A process, a region or a function. One with a `change` has no other figure, and takes one row. */
function findingBody({context, name, suffix, remarks, change, changes, isFunction}, graph) {
  const label = element('span.code.name', {}, name);
  const subject = [
    element('span.code.dim', {}, context),
    isFunction && graph ? link(label, () => graph.visit(name)) : label,
    element('span.dim', {}, suffix),
    remarks?.length ? element('span.remarks.inexact', {}, remarks.join('; ')) : null,
  ];
  if (change) return element('tbody', {}, changeRow(subject, change));
  const heading = element('tr.subject', {}, element('td', {colspan: 4}, subject));
  return element('tbody', {}, heading, changeRows(changes));
}

function findingBodies(findings, count, graph) {
  const bodies = findings.slice(0, count).map(finding => findingBody(finding, graph)),
    rest = findings.slice(count);
  if (rest.length === 0) return bodies;
  const more = () => findingBodies(rest, FINDINGS_AT_A_TIME, graph);
  return [
    ...bodies,
    element('tbody.rest', {}, unfoldingRow(`${everyDigit(rest.length)} more`, more)),
  ];
}

function changeTable(bodies) {
  const made = table(['', 'OLD', 'NEW', 'CHANGE'], []);
  made.lastChild.replaceWith(...bodies);
  return made;
}

function listSection({name, heading, findings}, graph) {
  return element(
    `section.panel.${name}`,
    {},
    element('h2', {}, heading),
    findings.length > 0 ? changeTable(findingBodies(findings, FIRST_FINDINGS, graph)) : null,
  );
}

function showComparison({comparison, calls}) {
  const {headline = 'no overall verdict', tone, verdicts, sides, totals, lists, notes} = comparison;
  const graph = calls && showDifferenceGraph(calls);
  followTheme(() => graph?.drawSoon());
  document.title = `${headline} \u2013 papitree`;
  fill($('headline'), ['Old against new: ', element(tone ? `span.${tone}` : 'span', {}, headline)]);
  fill($('verdict'), [
    verdicts.map(({text, style}) => element(style ? `p.${style}` : 'p', {}, text)),
    graph ? link('Differential flame graph', () => graph.visit()) : null,
  ]);
  fill(
    $('sides'),
    sides.map((side, i) => [
      element('dt', {}, ['Old', 'New'][i]),
      element('dd', {}, element('span.code', {}, side.command), factElements(side)),
    ]),
  );
  $('totals').hidden = totals.length === 0;
  fill($('totals'), [
    element('h2', {}, 'Totals'),
    changeTable([element('tbody', {}, changeRows(totals))]),
  ]);
  fill(
    $('lists'),
    lists.map(list => listSection(list, graph)),
  );
  fill(
    $('notes'),
    notes.map(note => element('li', {}, note)),
  );
}

showComparison(JSON.parse($('data').textContent));
