/* A chart of the intervals for each count and rate, on the timeline's axis. */

const CHART_TOP = 3;

const isAmount = column => column.kind === 'count' || column.kind === 'clock';

/* With the sign that the interval's own figure has. */
function perSecond(column, {cell, value}) {
  const sign = cell[2]?.signed ? cellText(cell)[0] : '';
  if (column.kind === 'clock') return sign + duration(value);
  if (value < 10_000) return sign + Math.round(value);
  const compact = value.toLocaleString('en', {
    notation: 'compact',
    minimumFractionDigits: 1,
    maximumFractionDigits: 1,
  });
  return sign + compact.replace('K', 'k').replace('B', 'G');
}

class Charts {
  constructor(page) {
    this.page = page;
    const {run} = page;
    run.intervals.forEach((interval, i) => {
      interval.start = run.intervals[i - 1]?.end ?? 0;
    });
    this.series = [{name: 'Everything', cells: interval => interval.total}];
    if (run.intervals.some(interval => Object.keys(interval.processes).length > 0))
      this.series.push({
        name: 'Selected process',
        cells: interval => interval.processes[page.selected?.id],
      });
    for (const {label} of run.cpus)
      this.series.push({
        name: label,
        cells: interval => interval.cpus.find(cpu => cpu.label === label)?.own,
      });
    fill(
      $('series'),
      this.series.map(series => element('option', {}, series.name)),
    );
    $('series').hidden = this.series.length === 1;
    $('series').onchange = () => this.draw();
    this.charts = run.countColumns.map(column => this.makeChart(column));
    fill(
      $('charts'),
      this.charts.map(chart => chart.figure),
    );
    new ResizeObserver(() => this.draw()).observe($('charts'));
  }

  makeChart(column) {
    const title = isAmount(column) ? `${column.heading} per second` : column.heading;
    const canvas = element('canvas', {role: 'img', 'aria-label': `${title}, by interval`});
    const range = element('span.dim');
    canvas.onpointermove = event => this.point(event, canvas, column);
    canvas.onpointerleave = hideTip;
    const figure = element(
      'figure',
      {},
      element('figcaption', {}, element('b', {}, title), range),
      canvas,
    );
    return {column, canvas, range, figure};
  }

  cell(interval, column) {
    return this.series[$('series').selectedIndex].cells(interval)?.[column.index];
  }

  point(event, canvas, column) {
    const {axis, run} = this.page,
      time = axis.time(event.offsetX, canvas.clientWidth);
    const interval = run.intervals.find(({start, end}) => start <= time && time < end);
    const cell = interval && this.cell(interval, column);
    if (!cell) return hideTip();
    showTip(
      event,
      element('div', {}, `${column.heading} ${cellText(cell)}`),
      element('div.dim', {}, `from ${duration(interval.start)} to ${duration(interval.end)}`),
      element('div.inexact', {}, run.cellNotes[cell[2]?.note]),
    );
  }

  /* Counts are per second, because the last interval is shorter. One without a figure is a gap. */
  steps(column) {
    return this.page.run.intervals.flatMap(interval => {
      const cell = this.cell(interval, column),
        seconds = (interval.end - interval.start) / 1e9;
      if (!cell || cellRank(cell) == null || seconds <= 0) return [];
      return [{interval, cell, value: cellValue(cell) / (isAmount(column) ? seconds : 1)}];
    });
  }

  draw() {
    for (const chart of this.charts) this.drawChart(chart);
  }

  drawChart({column, canvas, range}) {
    const {axis} = this.page,
      context = blankCanvas(canvas),
      steps = this.steps(column);
    const width = canvas.clientWidth,
      bottom = canvas.clientHeight - AXIS_HEIGHT;
    axis.draw(context, width, canvas.clientHeight);
    range.textContent = 'no figures';
    if (steps.length === 0) return;
    const low = steps.reduce((a, b) => (b.value < a.value ? b : a));
    const high = steps.reduce((a, b) => (b.value > a.value ? b : a));
    range.textContent = isAmount(column)
      ? `up to ${perSecond(column, high)}`
      : `${cellText(low.cell)} to ${cellText(high.cell)}`;
    /* Hit rates differ near the top of their range, so theirs alone doesn't start at zero. */
    const floor =
      column.kind === 'hit'
        ? low.value - Math.max(0.2 * (high.value - low.value), 0.005)
        : Math.min(low.value, 0);
    let before = null;
    for (const {interval, cell, value} of steps) {
      const [left, right] = [interval.start, interval.end].map(time =>
        clamp(Math.round(axis.x(time, width)), AXIS_MARGIN, width - AXIS_MARGIN),
      );
      const y = bottom - (bottom - CHART_TOP) * ((value - floor) / (high.value - floor) || 0);
      context.fillStyle = themeColour(cell[2]?.signed ? 'caution' : 'accent');
      context.globalAlpha = column.kind === 'hit' ? 0.08 : 0.25;
      context.fillRect(left, y, right - left, bottom - y);
      context.globalAlpha = 1;
      context.fillRect(left, y - 0.5, right - left, 1.5);
      if (before?.end === interval.start && left < right && left > AXIS_MARGIN)
        context.fillRect(left, y, 1, before.y - y);
      before = {end: interval.end, y};
    }
  }
}
