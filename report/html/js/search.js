/* Which processes a query finds. */

const PROPERTIES = ['failed', 'crashed', 'critical'];
const QUOTES = /["'\u2018\u2019\u201c\u201d]/g;

/* "exit N", a phrase in quotes, which may still lack its last one, or a word. */
const TERM = /exit\s+\d+(?!\S)|["\u201c][^"\u201d]*.?|['\u2018][^'\u2019]*.?|\S+/g;

/* A command line is shown with a shell's quotes, which a search for it may or may not repeat. */
const comparable = text => text.replace(QUOTES, '').toLowerCase();

/* The texts that the process itself supplied. Any part of one matches. */
function searchedText(process) {
  return (process.searched ??= comparable(
    [
      process.command ?? process.label,
      process.title,
      process.cwd,
      process.execs?.map(exec => exec.command),
      process.joinedAs,
      process.threads?.map(thread => thread.label),
      process.regions?.map(region => region.label),
    ]
      .flat()
      .filter(Boolean)
      .join('\n'),
  ));
}

/* The words that the page has for it. Only whole ones match, or "sh" would find what crashed. */
function statusWords(process) {
  const words = [
    process.failed && [process.outcome, process.outcome.match(/SIG(\w+)/)?.[1], 'failed'],
    process.crashed && 'crashed',
    process.flags?.map(flag => flag.text),
  ];
  return comparable(` ${words.flat().filter(Boolean).join(' ')} `);
}

function termTest(term) {
  if (/^exit\s+\d+$/.test(term)) {
    const outcome = term.replace(/\s+/, ' ');
    return process => process.outcome === outcome;
  }
  const property = PROPERTIES.find(name => term === `is:${name}`);
  if (property) return process => process[property];
  const text = comparable(term);
  return process =>
    searchedText(process).includes(text) ||
    (process.status ??= statusWords(process)).includes(` ${text} `) ||
    text === String(process.pid) ||
    process.threads?.some(thread => text === String(thread.number));
}

/* A set of those that match every term, in any letter case; null for an empty query. */
function findProcesses(run, query) {
  const tests = query.toLowerCase().match(TERM)?.map(termTest);
  if (!tests) return null;
  return new Set(run.processes.filter(process => tests.every(test => test(process))));
}
