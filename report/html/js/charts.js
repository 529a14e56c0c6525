/* A chart of the intervals for CPU time and for each count and rate, on the timeline's axis. One
 * interval is marked in all of them, and each caption gives its figure. */

const CHART_TOP = 7;

/* Counts and times are charted per second, because the last interval is shorter. */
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

/* {cell, value, text}, where `value` is what the chart plots; null if there is nothing to say. */
function figureOf({start, end}, cells, column) {
  const cell = cells?.[column.index];
  if (!cell) return null;
  if (!isAmount(column) || cellValue(cell) == null)
    return {cell, value: cellRank(cell), text: cellText(cell) + cellError(cell)};
  if (end <= start) return null;
  const value = (cellValue(cell) * 1e9) / (end - start);
  const rate = cellSign(cell) + quantityText(column, value);
  return {cell, value, text: `${cellText(cell)}${cellError(cell)} (${rate}/s)`};
}

class Charts {
  constructor(page) {
    this.page = page;
    const {run} = page;
    this.marked = run.intervals.length - 1;
    this.series = [{name: 'Everything', cells: interval => interval.total}];
    if (run.intervals.some(interval => Object.keys(interval.processes).length > 0))
      this.series.push({name: 'Selected row', cells: interval => this.selectedCells(interval)});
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
    $('series').onchange = () => this.plot();
    this.charts = Charts.columns(run).map(column => this.makeChart(column));
    fill(
      $('charts'),
      this.charts.map(chart => chart.element),
    );
    bindKeys($('charts'), {
      ArrowLeft: () => this.mark(this.marked - 1),
      ArrowRight: () => this.mark(this.marked + 1),
      Home: () => this.mark(0),
      End: () => this.mark(Infinity),
    });
    this.plot();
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
    const [scaleLabel, reading] = [element('span.scale.dim'), element('span.reading')];
    const caption = element('figcaption', {}, element('b', {}, title), scaleLabel, reading);
    const chart = {
      column,
      canvas,
      scaleLabel,
      reading,
      element: element('figure', {}, caption, canvas),
    };
    canvas.onpointerdown = canvas.onpointermove = event => this.point(event, chart);
    canvas.onpointerleave = hideTip;
    return chart;
  }

  selectedCells({processes}) {
    const rows = Object.keys(processes)
      .filter(id => this.selectedIds.has(Number(id)))
      .map(id => processes[id]);
    return rows.length > 1 ? sumCells(this.page.run, rows, this.page.run.columnsToSum) : rows[0];
  }

  followSelection() {
    const {outline, selected} = this.page;
    this.selectedIds = new Set(outline.processesOf(selected).map(process => process.id));
    if ($('series').value === 'Selected row') this.plot();
  }

  /* Works out each chart's figures, by interval, for the chosen series. */
  plot() {
    const {intervals} = this.page.run,
      cells = intervals.map(this.series[$('series').selectedIndex].cells);
    for (const chart of this.charts)
      chart.figures = intervals.map((interval, i) => figureOf(interval, cells[i], chart.column));
    this.draw();
  }

  mark(index) {
    const {axis, run} = this.page;
    this.marked = clamp(index, 0, run.intervals.length - 1);
    const {start, end} = run.intervals[this.marked];
    axis.bringIntoSight({start, end});
    this.draw();
  }

  /* The interval under the pointer. Where several are too narrow to aim at, it is the one that
   * stands out: the highest, or the lowest of a hit rate. */
  intervalAt(event, {canvas, column, figures}) {
    const {axis, run} = this.page,
      timeAt = offset => axis.time(event.offsetX + offset, canvas.clientWidth);
    const time = timeAt(0),
      [from, to] = [timeAt(-reachOf(event)), timeAt(reachOf(event))];
    let found = run.intervals.findIndex(({start, end}) => start <= time && time < end);
    if (found < 0 || run.intervals[found].end - run.intervals[found].start >= to - time)
      return found;
    const height = i => (column.kind === 'hit' ? -1 : 1) * (figures[i]?.value ?? NaN);
    run.intervals.forEach(({start, end}, i) => {
      if (start < to && end > from && !isNaN(height(i)) && !(height(i) <= height(found))) found = i;
    });
    return found;
  }

  point(event, chart) {
    const {run} = this.page,
      index = this.intervalAt(event, chart),
      figure = chart.figures[index];
    if (index >= 0 && index !== this.marked) this.mark(index);
    if (!figure || event.pointerType === 'touch') return hideTip();
    showTip(
      event,
      element('div', {}, `${chart.column.heading}: ${figure.text}`),
      element('div.dim', {}, timeRange(run.intervals[index])),
      element('div.inexact', {}, cellNote(run, figure.cell)),
    );
  }

  /* The mark moves into sight when a zoom or a pan leaves it behind. */
  draw() {
    const {axis, run} = this.page;
    if (!axis.shows(run.intervals[this.marked])) {
      const middle = axis.from + axis.span / 2;
      this.marked = Math.max(
        0,
        run.intervals.findLastIndex(({start}) => start <= middle),
      );
    }
    $('marked').value = timeRange(run.intervals[this.marked]);
    for (const chart of this.charts) this.drawChart(chart);
  }

  /* The bars in sight, as {left, right, low, high, signed}. Intervals that start in one pixel make
   * one bar, which spans all their figures, so that a short burst is never lost. */
  bars(figures, width) {
    const bars = [];
    this.page.run.intervals.forEach((interval, i) => {
      if (figures[i]?.value == null || !this.page.axis.shows(interval)) return;
      const {value, cell} = figures[i],
        [left, right] = this.edges(interval, width);
      if (bars.at(-1)?.left !== left) bars.push({left, low: value, high: value});
      const bar = bars.at(-1);
      bar.low = Math.min(bar.low, value);
      bar.high = Math.max(bar.high, value);
      bar.signed ||= cellSign(cell) !== '';
      bar.right = left + 1;
      if (right > bar.right)
        bars.push({left: left + 1, right, low: value, high: value, signed: cellSign(cell) !== ''});
    });
    return bars;
  }

  absence() {
    const ofRegion = $('series').value === 'Selected row' && this.page.selected.isRegion;
    return ofRegion ? 'intervals are not divided by region' : 'no figures';
  }

  edges({start, end}, width) {
    return [start, end].map(time =>
      clamp(Math.round(this.page.axis.x(time, width)), AXIS_MARGIN, width - AXIS_MARGIN),
    );
  }

  /* An interval without a figure is a gap. */
  drawChart({column, canvas, scaleLabel, reading, figures}) {
    const {axis, run} = this.page,
      context = blankCanvas(canvas),
      marked = run.intervals[this.marked];
    const width = canvas.clientWidth,
      bottom = canvas.clientHeight - AXIS_HEIGHT;
    scaleLabel.textContent = '';
    reading.textContent = figures[this.marked]?.text || '-';
    axis.draw(context, width, canvas.clientHeight);
    axis.drawUncounted(context, width, canvas.clientHeight);
    const [markLeft, markRight] = this.edges(marked, width);
    Object.assign(context, {fillStyle: themeColour('text'), globalAlpha: 0.12});
    context.fillRect(markLeft, 0, Math.max(markRight - markLeft, 1), bottom);
    context.globalAlpha = 1;
    const values = figures.map(figure => figure?.value).filter(value => value != null);
    if (values.length === 0) return context.fillText(this.absence(), AXIS_MARGIN + 3, bottom / 2);
    const {floor, ceiling} = chartScale(column, values);
    const heightOf = value =>
      bottom - (bottom - CHART_TOP) * ((value - floor) / (ceiling - floor) || 0);
    const [exact, inexact] = ['accent', 'caution'].map(themeColour);
    const scale = [...new Set([floor, ceiling])].map(end => quantityText(column, end)).join(' to ');
    scaleLabel.textContent = scale;
    context.fillStyle = themeColour('line');
    for (const y of [CHART_TOP, bottom])
      context.fillRect(AXIS_MARGIN, y, width - 2 * AXIS_MARGIN, 1);
    let before = null;
    for (const bar of this.bars(figures, width)) {
      const {left, right} = bar,
        [top, low] = [bar.high, bar.low].map(heightOf);
      context.fillStyle = bar.signed ? inexact : exact;
      context.globalAlpha = column.kind === 'hit' ? 0.08 : 0.25;
      context.fillRect(left, top, right - left, bottom - top);
      context.globalAlpha = 1;
      context.fillRect(left, top - 0.5, right - left, low - top + 1.5);
      if (before?.right === left) context.fillRect(left, top, 1, before.top - top);
      before = {right, top};
    }
  }
}
