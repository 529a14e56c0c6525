/* Which processes a query finds. */

const PROPERTIES = ['failed', 'crashed', 'critical'];

/* "exit 0" is left out, or every process would match "x". */
function searchedText(process) {
  return (process.searched ??= [
    process.command ?? process.label,
    process.title,
    process.cwd,
    process.failed && process.outcome,
    process.failed && 'failed',
    process.crashed && 'crashed',
    process.flags?.map(flag => flag.text),
    process.execs?.map(exec => exec.command),
    process.joinedAs,
    process.threads?.map(thread => thread.label),
    process.regions?.map(region => region.label),
  ]
    .flat()
    .filter(Boolean)
    .join('\n')
    .toLowerCase());
}

function termTest(term) {
  if (/^exit\s/.test(term)) {
    const outcome = term.replace(/\s+/, ' ');
    return process => process.outcome === outcome;
  }
  const property = PROPERTIES.find(name => term === `is:${name}`);
  if (property) return process => process[property];
  return process =>
    searchedText(process).includes(term) ||
    term === String(process.pid) ||
    process.threads?.some(thread => term === String(thread.number));
}

/* A set of those that match every term, in any letter case; null for an empty query. A term is a
 * word, or "exit N". */
function findProcesses(run, query) {
  const tests = query
    .toLowerCase()
    .match(/exit\s+\d+(?!\S)|\S+/g)
    ?.map(termTest);
  if (!tests) return null;
  return new Set(run.processes.filter(process => tests.every(test => test(process))));
}
