/* The span of time that the timeline and the charts both show. */

const AXIS_MARGIN = 10,
  AXIS_HEIGHT = 18,
  SHORTEST_SPAN_NS = 10_000,
  TICK_SPACING = 70;

class Axis {
  constructor({elapsed, windows}, onChange) {
    this.windows = windows;
    this.length = Math.max(elapsed, SHORTEST_SPAN_NS);
    this.onChange = onChange;
    this.from = 0;
    this.span = this.length;
  }

  get zoomed() {
    return this.span < this.length;
  }

  show(from, span) {
    this.span = clamp(span, SHORTEST_SPAN_NS, this.length);
    this.from = clamp(from, 0, this.length - this.span);
    this.onChange();
  }

  shows({start, end}) {
    const to = this.from + this.span;
    return start < end ? end > this.from && start < to : start >= this.from && start <= to;
  }

  bringIntoSight({start, end}) {
    if (!this.shows({start, end})) this.show((start + end - this.span) / 2, this.span);
  }

  showAll() {
    this.show(0, this.length);
  }

  zoom(factor, around = this.from + this.span / 2) {
    const span = clamp(this.span / factor, SHORTEST_SPAN_NS, this.length);
    this.show(around - ((around - this.from) * span) / this.span, span);
  }

  pan(spans) {
    this.show(this.from + spans * this.span, this.span);
  }

  x(time, width) {
    return AXIS_MARGIN + ((time - this.from) / this.span) * (width - 2 * AXIS_MARGIN);
  }

  time(x, width) {
    return this.from + ((x - AXIS_MARGIN) / (width - 2 * AXIS_MARGIN)) * this.span;
  }

  /* Greys out the time during which counting was off. */
  drawUncounted(context, width, height) {
    if (!this.windows) return;
    const x = time => clamp(this.x(time, width), AXIS_MARGIN, width - AXIS_MARGIN);
    context.fillStyle = themeColour('uncounted');
    [...this.windows, {start: this.length}].forEach(({start}, i) => {
      const left = x(this.windows[i - 1]?.end ?? 0);
      context.fillRect(left, 0, x(start) - left, height - AXIS_HEIGHT);
    });
  }

  /* Draws grid lines, and their times in the bottom AXIS_HEIGHT pixels. */
  draw(context, width, height) {
    const rough = (this.span * TICK_SPACING) / Math.max(width, TICK_SPACING);
    const decade = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(multiple => multiple * decade >= rough) * decade;
    const [size, unit] = this.from + this.span >= 1e9 ? [1e9, 's'] : [1e6, 'ms'];
    const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
    for (let tick = Math.ceil(this.from / step); tick * step <= this.from + this.span; tick++) {
      const x = Math.round(this.x(tick * step, width));
      const label = `${((tick * step) / size).toFixed(decimals)} ${unit}`;
      const labelWidth = context.measureText(label).width;
      context.fillStyle = themeColour('line');
      context.fillRect(x, 0, 1, height - AXIS_HEIGHT + 2);
      context.fillStyle = themeColour('dim');
      const left = clamp(x - labelWidth / 2, AXIS_MARGIN, width - AXIS_MARGIN - labelWidth);
      context.fillText(label, left, height - AXIS_HEIGHT / 2 + 1);
    }
  }
}
