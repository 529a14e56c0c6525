/* Colours for the figures of one column. The more there is, the further the colour is from the
 * background in lightness, so reading it takes no colour vision. */

const HEAT_STEPS = 48;

function makeShade(rgb, rank) {
  const lightness = 0.3 * rgb[0] + 0.59 * rgb[1] + 0.11 * rgb[2];
  return {rgb, rank, fill: `rgb(${rgb})`, ink: lightness < 125 ? '#ffffff' : '#20140a'};
}

function heatRamp(stops) {
  return Array.from({length: HEAT_STEPS + 1}, (_, step) => {
    const position = (step / HEAT_STEPS) * (stops.length - 1);
    const stop = Math.min(Math.floor(position), stops.length - 2);
    return makeShade(
      stops[stop].map((low, i) => Math.round(low + (stops[stop + 1][i] - low) * (position - stop))),
      2 + step,
    );
  });
}

const HEAT_ON_LIGHT = heatRamp([
  [253, 235, 170],
  [250, 183, 92],
  [236, 112, 64],
  [190, 42, 80],
  [122, 24, 110],
]);
const HEAT_ON_DARK = heatRamp([
  [66, 52, 122],
  [132, 56, 132],
  [204, 72, 96],
  [246, 140, 56],
  [252, 220, 96],
]);

/* A hit rate is coloured by its misses, so that heat is always more of something. */
const heatTitle = column =>
  column.kind === 'hit' ? column.heading.replace('HIT', 'miss rate') : column.heading;

/* The estimated cost if the run has it, else the first miss rate, else what SHARE goes by. */
const defaultHeatColumn = ({lead, columns}) =>
  lead.estimate ? lead : (columns.find(column => ['hit', 'miss'].includes(column.kind)) ?? lead);

class Heat {
  /* The scale spans at least a factor of two, so that figures which hardly differ look alike. */
  constructor(column, processes) {
    this.column = column;
    this.shades = isDark() ? HEAT_ON_DARK : HEAT_ON_LIGHT;
    this.grey = makeShade(isDark() ? [84, 90, 100] : [211, 215, 222], 1);
    const cells = processes
      .filter(isReal)
      .map(process => process.own[column.index])
      .filter(cell => this.amount(cell) != null);
    this.hasUnranked = processes.some(
      process => isReal(process) && this.amount(process.own[column.index]) == null,
    );
    if (cells.length === 0) return;
    this.least = cells.reduce((a, b) => (this.amount(b) < this.amount(a) ? b : a));
    this.most = cells.reduce((a, b) => (this.amount(b) > this.amount(a) ? b : a));
    this.low = this.amount(this.least);
    this.span = Math.max(this.amount(this.most) - this.low, this.low);
  }

  amount(cell) {
    const value = cellRank(cell);
    return value != null && this.column.kind === 'hit' ? 1 - value : value;
  }

  step(cell) {
    return Math.round(clamp((this.amount(cell) - this.low) / this.span || 0, 0, 1) * HEAT_STEPS);
  }

  /* Grey where there is no figure, or none worth ranking. */
  shade(cells) {
    const cell = cells[this.column.index];
    return this.most && this.amount(cell) != null ? this.shades[this.step(cell)] : this.grey;
  }

  swatch(cells) {
    return element('span.swatch', {style: `background: ${this.shade(cells).fill}`});
  }

  legend() {
    const grey = [element('span.swatch', {style: `background: ${this.grey.fill}`}), 'unranked'];
    if (!this.most) return grey;
    const label = cell =>
      this.column.kind === 'hit' ? percentText(this.amount(cell)) : cellText(cell);
    const fills = [this.shades[0], ...this.shades.slice(0, this.step(this.most) + 1)].map(
      shade => shade.fill,
    );
    const ramp = element('span.ramp', {style: `background: linear-gradient(90deg, ${fills})`});
    return [label(this.least), ramp, `${label(this.most)}\u2002`, this.hasUnranked ? grey : null];
  }
}
