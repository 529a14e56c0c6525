/* What the page says of the whole run: its facts, its conclusion, its failures and its notes. */

const processName = process =>
  isReal(process) ? `${process.label} (${process.pid})` : process.label;

/* The text report's closing line, with the process's name as a link. */
function conclusion(page) {
  const {run} = page;
  if (!run.conclusion) return [];
  const {before, name, after} = run.conclusion,
    versus = run.columns.find(column => column.kind === 'vs-parent');
  const ranked = versus && cellRank(run.leader.own[versus.index]) != null;
  return [
    element('b', {}, before),
    link(name, () => page.goTo(run.leader)),
    `${after}.`,
    ranked ? ` It ${cellSentence(run, run.leader, run.leader.own, versus)}.` : null,
  ];
}

/* Names the first process to crash or, if none did, the first to fail: later failures, such as
 * make's, usually only pass that one on. */
function failures(page) {
  const all = page.run.failures;
  if (all.length === 0) return [];
  const crashes = all.filter(process => process.crashed);
  const first = (crashes.length > 0 ? crashes : all).reduce((a, b) => (b.end < a.end ? b : a));
  const listAll = (processes, property) =>
    link(`All ${everyDigit(processes.length)} that ${property}`, () =>
      page.showMatches(`is:${property}`),
    );
  return [
    element('b', {}, first.crashed ? 'Crashed: ' : 'Failed: '),
    link(processName(first), () => page.goToCrash(first)),
    `, ${first.outcome}. `,
    crashes.length > 1 ? [listAll(crashes, 'crashed'), ' '] : null,
    all.length > Math.max(crashes.length, 1) ? listAll(all, 'failed') : null,
  ];
}

function longestStep(page) {
  const [step] = page.run.longestSteps;
  if (!step) return [];
  return [
    element('b', {}, 'Longest step of the critical path: '),
    link(processName(step.process), () => page.goTo(step.process)),
    `, ${duration(step.time)}, ${percentText(step.share)} of the run.`,
  ];
}

function showHeader(page) {
  const {run} = page,
    [facts, ...method] = factElements(run),
    notes = run.notes.split('\n').filter(Boolean);
  document.title = `${run.command} \u2013 papitree`;
  $('command').textContent = $('command').title = run.command;
  fill($('facts'), [
    facts,
    run.calls ? link('Flame graph', () => page.flame.visit('run')) : null,
    notes.length > 0 ? link(plural(notes.length, 'note', 'notes'), () => $('notes').focus()) : null,
    method,
  ]);
  /* The breakdown's five parts would crowd out the rest, and the table's total has them. */
  const totals = measuredColumns(run.countColumns, [run.countTotal]).filter(
    column => !column.cyclesOf,
  );
  fill(
    $('totals'),
    totals.map(column =>
      element(
        'div',
        {},
        element('dt', {}, column.estimate ? `${column.heading} (estimate)` : column.heading),
        cellElement(run, 'dd', run.countTotal[column.index], column),
      ),
    ),
  );
  fill($('conclusion'), conclusion(page));
  $('caveat').textContent = run.caveat ?? '';
  fill(
    $('contention'),
    run.contention.map(finding => element('p', {}, finding)),
  );
  fill($('longest-step'), longestStep(page));
  fill($('failures'), failures(page));
  fill(
    $('notes'),
    notes.map(note => element('li', {}, note)),
  );
  const {version, host, cpu, kernel, date} = run.machine;
  $('machine').textContent = [`papitree ${version ?? ''}`, host, cpu, kernel, date]
    .filter(Boolean)
    .join(' \u00b7 ');
}
