/* Reads the run that run_data.c wrote into the page, and turns its ids into references. */

/* A run that was merged from ranks also has headings among its processes, and they have no pid. */
const isReal = process => process.pid != null;

const subtreeCells = item => (item.summed ??= item.own.map((cell, i) => item.subtree?.[i] ?? cell));

function withDescendants(process) {
  const family = [process];
  for (const member of family) for (const child of member.children ?? []) family.push(child);
  return family;
}

function readRun(json) {
  const {run: summary, ...lists} = JSON.parse(json);
  const run = {...summary, ...lists, roots: []};
  for (const columns of [run.columns, run.countColumns, run.columnsToSum, run.breakdownColumns])
    columns.forEach((column, i) => (column.index = i));
  run.lead = run.columns.find(column => column.leads);
  run.versus = run.columns.find(column => column.versus);
  run.processes.forEach((process, id) => {
    process.id = id;
    process.parent = run.processes[process.parent];
    process.depth = process.parent ? process.parent.depth + 1 : 0;
    (process.parent ? (process.parent.children ??= []) : run.roots).push(process);
  });
  run.leader = run.processes[run.conclusion?.id];
  run.sampled = run.processes.filter(process => process.profile);
  run.programProfiles = new Map(run.programProfiles);
  run.failures = run.processes.filter(process => process.failed);
  for (const step of run.criticalPath) {
    step.process = run.processes[step.id];
    step.process.critical = true;
  }
  run.longestSteps = run.criticalPath.filter(step => step.time > 0).sort((a, b) => b.time - a.time);
  run.intervals.forEach((interval, i) => (interval.start = run.intervals[i - 1]?.end ?? 0));
  return run;
}
