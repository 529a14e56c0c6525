/* The details that come from samples and stacks: functions, source lines, data and a crash. */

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

/* A line is [number, text, share]. One without samples has no share. */
function sourceListing({path, warning, lines}) {
  const lineElement = ([number, text, share], i) => {
    const made = element(
      share ? 'div.line.hot' : 'div.line',
      {},
      share ? shareElement(share) : element('div'),
      element('div.dim', {}, number),
      element('div.code', {}, text),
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

function functionEntry(hot) {
  const via = hot.via && [
    ' via ',
    element('span.code', {}, hot.via.function),
    placeElement(hot.via),
  ];
  const callers = hot.callers.map((caller, i) => [
    i > 0 ? ', ' : 'called by ',
    element('bdi', {}, caller.function),
    ` (${cellText(caller.share)})`,
  ]);
  return element(
    'li',
    {},
    shareElement(hot.share),
    element(
      'div',
      {},
      element('div', {}, element('span.code.name', {}, hot.function), placeElement(hot), via),
      element(
        'div.dim.callers',
        {},
        plural(hot.samples, 'sample', 'samples'),
        callers.length > 0 ? [', ', callers] : null,
      ),
    ),
    hot.source && sourceListing(hot.source),
  );
}

/* The rest of a long list stay folded, so that what follows it is in sight. */
function entryList(entries) {
  const FIRST = 4,
    list = some => element('ul.entries', {}, some);
  if (entries.length <= FIRST + 1) return list(entries);
  return [
    list(entries.slice(0, FIRST)),
    element(
      'details',
      {},
      element('summary', {}, `${entries.length - FIRST} more`),
      list(entries.slice(FIRST)),
    ),
  ];
}

function profileSection(run, profile) {
  if (!profile) return null;
  const lost = profile.lost > 0 ? `, ${everyDigit(profile.lost)} more lost` : '';
  const sampled = `${plural(profile.samples, 'sample', 'samples')} of ${run.sampledEvent}`;
  return section(
    'functions',
    ['Top functions ', element('span.dim', {}, `(${sampled}${lost})`)],
    entryList(profile.functions.map(functionEntry)),
  );
}

function dataEntry({share, text, cause, allocation}) {
  return element(
    'li',
    {},
    shareElement(share),
    element(
      'div',
      {},
      element('div.what', {}, text),
      cause && element('div.cause', {}, cause),
      allocation &&
        element(
          'details',
          {},
          element('summary', {}, 'Stack at the allocation'),
          frameList(allocation),
        ),
    ),
  );
}

const dataSection = objects =>
  objects && section('data', 'Data', entryList(objects.map(dataEntry)));
