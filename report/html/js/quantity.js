/* Numbers as report/figures/quantity.c writes them, for those that only the page can work out:
 * the sums of a search, and counts per second. */

const tenths = (number, unit) =>
  `${number < 0 ? '-' : ''}${(Math.round(Math.abs(number) * 10) / 10).toFixed(1)}${unit}`;

function countText(count) {
  if (count < 9999.5)
    return Number.isInteger(count) || count >= 100 ? `${Math.round(count)}` : tenths(count, '');
  const units = [...'kMGTPE'];
  for (count /= 1000; count >= 999.95 && units.length > 1; count /= 1000) units.shift();
  return tenths(count, units[0]);
}

function timeText(ns) {
  const ms = ns / 1e6,
    s = ns / 1e9;
  if (ms > 0 && ms < 0.05) return '<0.1 ms';
  if (ms > 0 && ms < 0.95) return tenths(ms, ' ms');
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (s < 9.995) return `${s.toFixed(2)} s`;
  if (s < 99.95) return tenths(s, ' s');
  const bySixty = (count, large, small) =>
    `${Math.floor(count / 60)}${large}${`${count % 60}`.padStart(2, '0')}${small}`;
  const seconds = Math.round(s);
  return seconds < 3600 ? bySixty(seconds, 'm', 's') : bySixty(Math.round(s / 60), 'h', 'm');
}

function memoryText(kib) {
  const mib = kib / 1024;
  if (kib < 999.5) return `${Math.round(kib)} KiB`;
  if (mib < 99.95) return tenths(mib, ' MiB');
  return mib < 999.5 ? `${Math.round(mib)} MiB` : tenths(mib / 1024, ' GiB');
}

function percentText(fraction) {
  if (fraction > 0 && fraction < 0.0005) return '<0.1%';
  if (fraction < 1 && fraction >= 0.9995) return '>99.9%';
  return tenths(100 * fraction, '%');
}

function ratioText(number) {
  if (number > 0 && number < 0.005) return '<0.01';
  return number < 99.995 ? number.toFixed(2) : countText(Math.round(number));
}

function factorText(factor) {
  if (factor > 0 && factor < 0.05) return '<0.1x';
  return factor < 99.95 ? tenths(factor, 'x') : `${Math.round(factor)}x`;
}

const TEXT_BY_KIND = {
  factor: factorText,
  count: countText,
  clock: timeText,
  cpu: timeText,
  elapsed: timeText,
  memory: memoryText,
  hit: percentText,
  miss: percentText,
  share: percentText,
  ratio: ratioText,
  'per-thousand': ratioText,
};

const quantityText = (column, number) => TEXT_BY_KIND[column.kind](number);

/* For places on the timeline, down to microseconds. */
function duration(ns, digits = 3) {
  if (ns === 0) return '0 s';
  const [size, unit] = ns >= 999.5e6 ? [1e9, 's'] : ns >= 999.5e3 ? [1e6, 'ms'] : [1e3, '\u00b5s'];
  return `${Number((ns / size).toPrecision(digits))} ${unit}`;
}

/* "3600.25 s to 3600.5 s", with digits enough to show its length. */
function timeRange({start, end}) {
  const digits = clamp(Math.ceil(Math.log10(end / (end - start) || 1)) + 2, 3, 12);
  return `${duration(start, digits)} to ${duration(end, digits)}`;
}

const everyDigit = count => count.toLocaleString('en');
const plural = (count, one, many) => `${everyDigit(count)} ${count === 1 ? one : many}`;
