/* The details that come from samples and stacks: functions, source lines, data and a crash. */

const FIRST_ENTRIES = 6,
  NO_SAMPLES_BY_REGION = 'Samples are not divided by region.';

const placeElement = ({place, path}) =>
  place ? element('span.dim', {title: path}, `  ${place}`) : null;

const frameList = frames =>
  element(
    'ol',
    {start: 0},
    frames.map(frame => element('li.code', {}, frame.function, placeElement(frame))),
  );

const crashSection = frames => frames && section('crash', 'Stack at the crash', frameList(frames));

const shareElement = share => addMeter(element('div.share', {}, cellText(share)), cellValue(share));

/* Each {value, text, profile} that a row's lists can be of. Where only one of several processes has
 * samples, the page has no profile but that one's. */
function listScopes(run, item) {
  const {program} = leadingProcess(run, item),
    family = run.processes.filter(process => isReal(process) && process.program === program);
  const scopes = item.members ? [] : [{value: 'row', text: 'This process', profile: item.profile}];
  if (item.members || family.length > 1)
    scopes.push({
      value: 'program',
      text: family.length > 1 ? `All ${everyDigit(family.length)} of ${program}` : program,
      profile: run.programProfiles.get(program) ?? family.find(process => process.profile)?.profile,
    });
  if (run.processes.length > 1)
    scopes.push({value: 'run', text: 'Whole run', profile: run.profile ?? run.sampled[0].profile});
  return scopes;
}

/* Null if the run has no samples, and for a region. */
function chosenScope({run, listScope}, item) {
  if (run.sampled.length === 0 || item.isRegion) return null;
  const all = listScopes(run, item);
  return {...(all.find(scope => scope.value === listScope) ?? all[0]), all};
}

/* Lines and data link to each other by these keys. */
const lineKey = (path, line) => `${path}:${line}`;
const shownLine = hot => hot.via ?? hot;

function goToEntry(attribute, key) {
  const target = $('details').querySelector(`[${attribute}="${CSS.escape(key)}"]`);
  target.closest('details')?.setAttribute('open', '');
  focusOn(target);
}

/* "92.0% on the global table: wide stride", for each object that a line touches. */
const touchedData = (profile, before, touches = []) =>
  touches.map(({object, name, share, cause}) =>
    element(
      'div.touches',
      {},
      `${before}${cellText(share)} on `,
      profile.data[object] ? link(name, () => goToEntry('data-object', object)) : name,
      cause && element('span.cause', {}, `: ${cause}`),
    ),
  );

/* A line is [number, text, share, touches]. One without samples has only the first two. */
function sourceListing(profile, {path, warning, lines}) {
  const lineElement = ([number, text, share, touches], i) => {
    const made = element(
      share ? 'div.line.hot' : 'div.line',
      {'data-line': share && lineKey(path, number)},
      share ? shareElement(share) : element('div'),
      element('div.dim', {}, number),
      element('div.code', {}, text),
      touchedData(profile, '', touches),
    );
    made.classList.toggle('after-gap', i > 0 && lines[i - 1][0] !== number - 1);
    return made;
  };
  return element(
    'div.source',
    {},
    element(
      'p.dim',
      {},
      element('span.path', {}, path),
      warning && element('span.inexact', {}, ` ${warning}`),
    ),
    lines.map(lineElement),
  );
}

/* What follows a function's name: ", in inlined sum  grid.c:16" */
const siteElements = site => [
  site.inlined && [', in inlined ', element('span.code', {}, site.inlined)],
  placeElement(site),
];

function functionEntry(page, scope, hot) {
  const name = element('span.code.name', {}, hot.function),
    {path, line} = shownLine(hot);
  const callers = hot.callers.map((caller, i) => [
    i > 0 ? ', ' : ', called by ',
    element('bdi', {}, caller.function),
    ` (${cellText(caller.share)})`,
  ]);
  const flameLink = link(name, () => page.flame.visit(scope.value, hot.function));
  flameLink.title = 'Find it in the flame graph';
  return element(
    'li',
    {'data-line': hot.touches && lineKey(path, line)},
    shareElement(hot.share),
    element(
      'div',
      {},
      element(
        'div',
        {},
        flameLink,
        siteElements(hot),
        hot.via && [' via ', element('span.code', {}, hot.via.function), siteElements(hot.via)],
      ),
      element(
        'div.dim.callers',
        {},
        hot.ownShare && `${cellText(hot.ownShare)} without its callees, `,
        hot.counts ?? plural(hot.samples, 'sample', 'samples'),
        callers,
      ),
      hot.parts && functionBreakdown(page.run, hot.parts),
      touchedData(scope.profile, 'That line: ', hot.touches),
    ),
    hot.sources?.map(source => sourceListing(scope.profile, source)),
  );
}

/* The rest of a long list stay folded, so that what follows it is in sight. */
function entryList(entries) {
  const list = some => element('ul.entries', {}, some);
  if (entries.length <= FIRST_ENTRIES + 1) return list(entries);
  return [
    list(entries.slice(0, FIRST_ENTRIES)),
    element(
      'details',
      {},
      element('summary', {}, `${entries.length - FIRST_ENTRIES} more`),
      list(entries.slice(FIRST_ENTRIES)),
    ),
  ];
}

/* Using a control rebuilds the details, so the focus is given to the new copy of that control. */
function listControls(page, item, scope) {
  const scopes = element(
    'select',
    {id: 'list-scope', autocomplete: 'off', 'aria-label': 'Functions and data of'},
    scope.all.map(({value, text}) => element('option', {value}, text)),
  );
  const callees = element('input', {id: 'callees', type: 'checkbox', autocomplete: 'off'});
  Object.assign(scopes, {value: scope.value, hidden: scope.all.length === 1});
  callees.checked = page.withCallees;
  scopes.onchange = callees.onchange = ({target}) => {
    if (target === scopes) page.listScope = scopes.value;
    page.withCallees = callees.checked;
    showDetails(page, item);
    $(target.id).focus();
  };
  return [scopes, element('label', {}, callees, ' With callees')];
}

function functionSection(page, item, scope) {
  if (page.run.sampled.length === 0) return null;
  if (!scope)
    return section('functions', 'Top functions', element('p.dim', {}, NO_SAMPLES_BY_REGION));
  const {samples = 0, lost = 0, functions = [], withCallees = []} = scope.profile ?? {};
  const sampled = `${plural(samples, 'sample', 'samples')} of ${page.run.sampledEvent}`;
  const counted = scope.profile?.[page.withCallees ? 'countedWithCallees' : 'countedOwn'];
  const method = counted ? `by their counts of ${counted}; lines from ${sampled}` : sampled;
  const about = `(${method}${lost > 0 ? `, ${everyDigit(lost)} more lost` : ''})`;
  const title = element('h3', {}, 'Top functions ', element('span.dim', {}, about));
  const listed = page.withCallees ? withCallees : functions;
  return element(
    'section.functions',
    {},
    element('div.bar', {}, title, listControls(page, item, scope)),
    entryList(listed.map(hot => functionEntry(page, scope, hot))),
  );
}

/* The keys of the lines that the list of functions shows, when it is without callees. */
const listedLines = ({functions}) =>
  functions.flatMap(hot => {
    if (hot.touches) return lineKey(shownLine(hot).path, shownLine(hot).line);
    return (hot.sources ?? []).flatMap(({path, lines}) =>
      lines.filter(([, , share]) => share).map(([number]) => lineKey(path, number)),
    );
  });

function useElements(page, listed, use) {
  const key = lineKey(use.path, use.line),
    name = element('bdi', {}, use.place ? `${use.function} (${use.place})` : use.function);
  const go = () => {
    page.withCallees = false;
    showDetails(page, page.selected);
    goToEntry('data-line', key);
  };
  return [
    `${cellText(use.share)} from `,
    listed.includes(key) ? link(name, go) : name,
    use.cause && element('span.cause', {}, `: ${use.cause}`),
  ];
}

function dataSection(page, scope) {
  const profile = scope?.profile;
  if (!profile?.data.length) return null;
  const listed = listedLines(profile);
  const entry = ({share, text, cause, allocation, uses}, index) =>
    element(
      'li',
      {'data-object': index},
      shareElement(share),
      element(
        'div',
        {},
        element('div.what', {}, text),
        cause && element('div.cause', {}, cause),
        uses.map(use => element('div.uses', {}, useElements(page, listed, use))),
        allocation &&
          element(
            'details',
            {},
            element('summary', {}, 'Stack at the allocation'),
            frameList(allocation),
          ),
      ),
    );
  return section(
    'data',
    ['Data ', element('span.dim', {}, `(${scope.text})`)],
    entryList(profile.data.map(entry)),
  );
}
