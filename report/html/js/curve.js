/* A process's misses against the size of a cache, beside its parent's, with the run's caches marked.
 * A curve is {bytes, points}: the working set, and [bytes, misses] for each size, rising. The
 * last point holds for all larger sizes. */

const CURVE_TOP = 18,
  LARGEST_CACHE = 2 ** 30;

const sizeText = bytes => memoryText(bytes / 1024).replace('.0 ', ' ');

const missesAt = (points, size) => points.findLast(([bytes]) => bytes <= size)?.[1];

class CurveChart {
  constructor(run, process) {
    this.caches = run.caches;
    this.lines = [
      {name: 'this process', colour: 'accent', dash: [], ...process.curve},
      {name: 'its parent', colour: 'dim', dash: [5, 3], ...process.parent?.curve},
    ].filter(line => line.points);
    const sizes = this.lines.flatMap(({points}) => points.map(([bytes]) => bytes));
    this.sizes = [...new Set([...sizes, LARGEST_CACHE])]
      .filter(bytes => bytes >= process.curve.points[0][0])
      .sort((a, b) => a - b);
    this.reading = element('p.reading', {'aria-live': 'polite'});
    this.canvas = element('canvas', {
      tabindex: 0,
      role: 'application',
      'aria-label': 'Misses by cache size. The left and right arrows choose a size.',
    });
    this.canvas.onpointerdown = this.canvas.onpointermove = event =>
      this.mark(this.nearest(bytes => this.x(bytes) - event.offsetX));
    bindKeys(this.canvas, {
      ArrowLeft: () => this.mark(this.marked - 1),
      ArrowRight: () => this.mark(this.marked + 1),
      Home: () => this.mark(0),
      End: () => this.mark(Infinity),
    });
    this.mark(this.nearest(bytes => Math.log2(bytes / (process.curve.bytes || 1))));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /* The index of the size with the least offset. */
  nearest(offsetOf) {
    const distances = this.sizes.map(bytes => Math.abs(offsetOf(bytes)));
    return distances.indexOf(Math.min(...distances));
  }

  mark(index) {
    this.marked = clamp(index, 0, this.sizes.length - 1);
    const size = this.sizes[this.marked];
    const figure = ({name, points, colour}) => {
      const misses = missesAt(points, size);
      const text = misses == null ? '-' : `${countText(misses)} misses`;
      return element('span', {}, element(`i.${colour}`), ` ${name} ${text}`);
    };
    fill(this.reading, [element('b', {}, `With ${sizeText(size)}:`), this.lines.map(figure)]);
    this.draw();
  }

  /* The axis of sizes is logarithmic. */
  x(bytes) {
    const [least, most] = [this.sizes[0], this.sizes.at(-1)].map(Math.log2);
    const part = (Math.log2(bytes) - least) / (most - least) || 0;
    return AXIS_MARGIN + part * (this.canvas.clientWidth - 2 * AXIS_MARGIN);
  }

  label(context, text, x, y) {
    const {width} = context.measureText(text);
    context.fillText(text, clamp(x - width / 2, 0, this.canvas.clientWidth - width), y);
  }

  drawSizes(context, bottom) {
    const [least, most] = [this.sizes[0], this.sizes.at(-1)];
    const factor = this.canvas.clientWidth < 450 ? 16 : 4;
    for (let bytes = least; bytes > 0 && bytes <= most; bytes *= factor) {
      context.fillStyle = themeColour('line');
      context.fillRect(Math.round(this.x(bytes)), CURVE_TOP, 1, bottom - CURVE_TOP + 2);
      context.fillStyle = themeColour('dim');
      this.label(context, sizeText(bytes), this.x(bytes), bottom + AXIS_HEIGHT / 2 + 1);
    }
    context.fillStyle = themeColour('caution');
    for (const {name, bytes} of this.caches) {
      if (bytes < least || bytes > most) continue;
      context.fillRect(Math.round(this.x(bytes)), 14, 1, bottom - 14);
      this.label(context, `${name} ${sizeText(bytes)}`, this.x(bytes), 7);
    }
  }

  draw() {
    if (this.canvas.clientWidth === 0) return;
    const context = blankCanvas(this.canvas),
      bottom = this.canvas.clientHeight - AXIS_HEIGHT;
    this.drawSizes(context, bottom);
    for (const {points, colour, dash} of this.lines.toReversed()) {
      const highest = points.reduce((most, [, misses]) => Math.max(most, misses), 0);
      const place = size => [
        this.x(size),
        bottom - (bottom - CURVE_TOP) * (missesAt(points, size) / highest || 0),
      ];
      const ink = themeColour(colour);
      Object.assign(context, {strokeStyle: ink, fillStyle: ink, lineWidth: 2}).setLineDash(dash);
      context.beginPath();
      for (const size of this.sizes) if (size >= points[0][0]) context.lineTo(...place(size));
      context.stroke();
      context.beginPath();
      context.arc(...place(this.sizes[this.marked]), 3.5, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

function curveSection(page, item) {
  page.curve = item.curve && new CurveChart(page.run, item);
  if (!page.curve) return null;
  return section(
    'curve',
    `Working set: ${sizeText(item.curve.bytes)} (estimate)`,
    element(
      'p.dim',
      {},
      'Misses against the size of the cache. Each curve is on its own scale, from 0.',
    ),
    page.curve.canvas,
    page.curve.reading,
  );
}
