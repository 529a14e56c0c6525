/* The chain of processes that set the elapsed time. A step's ancestors are steps too, and the path
 * is in a step for the part of its life that none of its children on the path covers. */

/* Steps with less of the run are summed in one row, except for the longest few. */
const LEAST_STEP_SHARE = 0.01,
  LEAST_STEPS = 5;

/* Each {process, start, end, lane} that the path spends in one process, in order of time. */
function criticalSegments(run) {
  const segments = [];
  for (const {process} of run.criticalPath) {
    const awaited = process.children?.filter(child => child.critical) ?? [];
    let start = process.start;
    const addUntil = end => end > start && segments.push({process, start, end, lane: process.lane});
    for (const child of awaited.sort((a, b) => a.start - b.start)) {
      addUntil(Math.min(child.start, process.end));
      start = Math.max(start, child.end);
    }
    addUntil(process.end);
  }
  return segments.sort((a, b) => a.start - b.start);
}

function stepRow(name, start, time, share, beside) {
  return [
    element('td', {}, name),
    element('td', {}, start),
    element('td', {}, duration(time)),
    addMeter(element('td', {}, percentText(share)), share),
    element('td', {}, beside?.toFixed(1)),
  ];
}

function showCriticalPath(page) {
  const {longestSteps: steps, simulated} = page.run;
  $('path').hidden = $('path-key').hidden = steps.length === 0;
  const isListed = (step, place) => step.share >= LEAST_STEP_SHARE || place < LEAST_STEPS;
  const rows = steps.filter(isListed).map(({process, time, share, beside}) =>
    stepRow(
      link(process.label, () => page.goTo(process)),
      duration(process.start),
      time,
      share,
      beside,
    ),
  );
  const brief = steps.filter((step, place) => !isListed(step, place));
  const sum = key => brief.reduce((sofar, step) => sofar + step[key], 0);
  if (brief.length > 0) {
    const name = plural(brief.length, 'other step', 'other steps');
    rows.push(
      stepRow(
        link(name, () => page.showMatches('is:critical')),
        null,
        sum('time'),
        sum('share'),
      ),
    );
  }
  fill($('steps'), [
    table(['COMMAND', 'START', 'OWN', 'OF RUN', 'BESIDE'], rows),
    element(
      'p.dim',
      {},
      'The processes that set the elapsed time, the longest first, inferred from when each began ',
      'and ended. ',
      'OWN is its time less any wait for a child. BESIDE is how many other jobs ran meanwhile.',
      simulated ? ' Simulated times are not native ones.' : null,
    ),
  ]);
  $('path').open = $('intervals').hidden && $('cpus').hidden;
}
