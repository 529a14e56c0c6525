/* A chart of the intervals for CPU time and for each count and rate, on the timeline's axis. One
 * interval is marked in all of them, and each caption gives its figure. */

const CHART_TOP = 7;

/* These are charted per second, because the last interval is shorter. */
const isAmount = column => ['count', 'clock', 'cpu'].includes(column.kind);

const chartTitle = column => (isAmount(column) ? `${column.heading} per second` : column.heading);

/* The values at the bottom and the top of a chart. Hit rates differ near the top of their range, so
 * theirs alone doesn't start at zero. */
function chartScale(column, values) {
  const low = values.reduce((a, b) => Math.min(a, b)),
    high = values.reduce((a, b) => Math.max(a, b));
  if (column.kind !== 'hit') return {floor: Math.min(low, 0), ceiling: high};
  const floor = Math.floor(100 * (low - 0.2 * (high - low)) - 0.5) / 100;
  return {floor: Math.min(low, Math.max(floor, 0)), ceiling: high};
}

class Charts {
  constructor(page) {
    this.page = page;
    const {run} = page;
    this.marked = run.intervals.length - 1;
    this.series = [{name: 'Everything', cells: interval => interval.total}];
    if (run.intervals.some(interval => Object.keys(interval.processes).length > 0))
      this.series.push({
        name: 'Selected process',
        cells: interval => interval.processes[page.selected.id],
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
    this.charts = Charts.columns(run).map(column => this.makeChart(column));
    fill(
      $('charts'),
      this.charts.map(chart => chart.figure),
    );
    bindKeys($('charts'), {
      ArrowLeft: () => this.step(this.marked - 1),
      ArrowRight: () => this.step(this.marked + 1),
      Home: () => this.step(0),
      End: () => this.step(Infinity),
    });
    new ResizeObserver(() => this.draw()).observe($('charts'));
  }

  static columns(run) {
    if (run.intervals.length === 0) return [];
    return measuredColumns(
      run.countColumns,
      run.intervals.map(interval => interval.total),
    );
  }

  makeChart(column) {
    const title = chartTitle(column);
    const canvas = element('canvas', {role: 'img', 'aria-label': `${title}, by interval`});
    const reading = element('span.reading');
    canvas.onpointerdown = canvas.onpointermove = event => this.point(event, canvas, column);
    canvas.onpointerleave = hideTip;
    const caption = element('figcaption', {}, element('b', {}, title), reading);
    return {column, canvas, reading, figure: element('figure', {}, caption, canvas)};
  }

  /* {cell, value, text}, where `value` is what the chart plots; null if the series has nothing. */
  figureOf(interval, column) {
    const cell = this.series[$('series').selectedIndex].cells(interval)?.[column.index];
    const seconds = (interval.end - interval.start) / 1e9;
    if (!cell) return null;
    if (!isAmount(column) || cellValue(cell) == null)
      return {cell, value: cellRank(cell), text: cellText(cell)};
    if (seconds <= 0) return null;
    const value = cellValue(cell) / seconds;
    return {cell, value, text: cellSign(cell) + quantityText(column, value)};
  }

  step(index) {
    const {axis, run} = this.page;
    this.marked = clamp(index, 0, run.intervals.length - 1);
    const {start, end} = run.intervals[this.marked];
    if (end <= axis.from || start >= axis.from + axis.span)
      axis.show((start + end - axis.span) / 2, axis.span);
    else this.draw();
  }

  point(event, canvas, column) {
    const {axis, run} = this.page,
      time = axis.time(event.offsetX, canvas.clientWidth);
    const index = run.intervals.findIndex(({start, end}) => start <= time && time < end);
    if (index >= 0 && index !== this.marked) this.step(index);
    const interval = run.intervals[index],
      figure = interval && this.figureOf(interval, column);
    if (!figure || event.pointerType === 'touch') return hideTip();
    const amount = isAmount(column) ? `${cellText(figure.cell)} ` : '';
    showTip(
      event,
      element('div', {}, `${chartTitle(column)}: ${figure.text}`),
      element('div.dim', {}, `${amount}from ${timeRange(interval)}`),
      element('div.inexact', {}, cellNote(run, figure.cell)),
    );
  }

  draw() {
    $('marked').value = timeRange(this.page.run.intervals[this.marked]);
    for (const chart of this.charts) this.drawChart(chart);
  }

  edges({start, end}, width) {
    return [start, end].map(time =>
      clamp(Math.round(this.page.axis.x(time, width)), AXIS_MARGIN, width - AXIS_MARGIN),
    );
  }

  /* An interval without a figure is a gap. */
  drawChart({column, canvas, reading}) {
    const {axis, run} = this.page,
      context = blankCanvas(canvas),
      marked = run.intervals[this.marked];
    const width = canvas.clientWidth,
      bottom = canvas.clientHeight - AXIS_HEIGHT;
    reading.textContent = this.figureOf(marked, column)?.text || '-';
    axis.draw(context, width, canvas.clientHeight);
    const [markLeft, markRight] = this.edges(marked, width);
    Object.assign(context, {fillStyle: themeColour('text'), globalAlpha: 0.12});
    context.fillRect(markLeft, 0, Math.max(markRight - markLeft, 1), bottom);
    context.globalAlpha = 1;
    const steps = run.intervals
      .map(interval => ({interval, ...this.figureOf(interval, column)}))
      .filter(step => step.value != null);
    if (steps.length === 0) return context.fillText('no figures', AXIS_MARGIN + 3, bottom / 2);
    const {floor, ceiling} = chartScale(
      column,
      steps.map(step => step.value),
    );
    const heightOf = value =>
      bottom - (bottom - CHART_TOP) * ((value - floor) / (ceiling - floor) || 0);
    const [exact, inexact] = ['accent', 'caution'].map(themeColour);
    let before = null;
    for (const {interval, cell, value} of steps) {
      const [left, right] = this.edges(interval, width),
        y = heightOf(value);
      context.fillStyle = cellSign(cell) ? inexact : exact;
      context.globalAlpha = column.kind === 'hit' ? 0.08 : 0.25;
      context.fillRect(left, y, right - left, bottom - y);
      context.globalAlpha = 1;
      context.fillRect(left, y - 0.5, right - left, 1.5);
      if (before?.end === interval.start && left < right && left > AXIS_MARGIN)
        context.fillRect(left, y, 1, before.y - y);
      before = {end: interval.end, y};
    }
    const ends = [...new Set([floor, ceiling])];
    for (const value of ends)
      drawLevel(context, quantityText(column, value), heightOf(value), width);
    const scale = ends.map(value => quantityText(column, value)).join(' to ');
    canvas.setAttribute('aria-label', `${chartTitle(column)} by interval, on a scale of ${scale}`);
  }
}

/* A line across a chart, with its value at the left. */
function drawLevel(context, text, y, width) {
  Object.assign(context, {fillStyle: themeColour('dim'), globalAlpha: 0.35});
  context.fillRect(AXIS_MARGIN, Math.round(y), width - 2 * AXIS_MARGIN, 1);
  const middle = Math.max(y - 5, CHART_TOP);
  Object.assign(context, {fillStyle: themeColour('panel'), globalAlpha: 0.85});
  context.fillRect(AXIS_MARGIN + 1, middle - 6, context.measureText(text).width + 4, 11);
  Object.assign(context, {fillStyle: themeColour('dim'), globalAlpha: 1});
  context.fillText(text, AXIS_MARGIN + 3, middle);
}
