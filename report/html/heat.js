/* Colours for the figures of one column. The ramp darkens steadily, so it needs no colour vision. */

const HEAT_STOPS = [[253, 235, 170], [250, 183, 92], [236, 112, 64], [190, 42, 80], [122, 24, 110]];
const HEAT_STEPS = 48;

const HEAT_SHADES = Array.from({length: HEAT_STEPS + 1}, (_, step) => {
  const position = step / HEAT_STEPS * (HEAT_STOPS.length - 1);
  const stop = Math.min(Math.floor(position), HEAT_STOPS.length - 2);
  const mix = (low, channel) => low + (HEAT_STOPS[stop + 1][channel] - low) * (position - stop);
  return {
    fill: `rgb(${HEAT_STOPS[stop].map(mix).map(Math.round)})`,
    ink: step > 0.6 * HEAT_STEPS ? '#ffffff' : '#20140a',
  };
});

/* A hit rate is coloured by its misses, so that dark is always more of something. */
const heatTitle = column => column.kind === 'hit' ? column.heading.replace('HIT', 'miss rate') : column.heading;

class Heat {
  constructor(column, processes) {
    this.column = column;
    for (const process of processes) {
      const cell = process.own[column.index], amount = this.amount(cell);
      if (amount == null) continue;
      if (!this.high || amount > this.amount(this.high)) this.high = cell;
    }
  }

  amount(cell) {
    const value = cellRank(cell);
    return value != null && this.column.kind === 'hit' ? 1 - value : value;
  }

  /* Null where there is no figure, or none worth ranking. The scale starts at zero, so that
   * figures which hardly differ look alike. */
  shade(cells) {
    const amount = this.amount(cells[this.column.index]);
    if (amount == null || !this.high) return null;
    const part = clamp(amount / this.amount(this.high) || 0, 0, 1);
    return HEAT_SHADES[Math.round(Math.sqrt(part) * HEAT_STEPS)];
  }

  swatch(cells) {
    return element('span.swatch', {style: `background: ${this.shade(cells)?.fill ?? 'var(--unknown)'}`});
  }

  legend() {
    const grey = [element('span.swatch', {style: 'background: var(--unknown)'}), 'no figure'];
    if (!this.high) return grey;
    const highest = this.column.kind === 'hit' ? `${(100 * this.amount(this.high)).toFixed(1)}%` : cellText(this.high);
    const ramp = `background: linear-gradient(90deg, ${HEAT_SHADES.map(shade => shade.fill)})`;
    return ['0', element('span.ramp', {style: ramp}), `${highest}\u2002`, grey];
  }
}
