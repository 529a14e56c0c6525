/* When each process ran, on one canvas, and what the pointer and the keys do there. */

const LANE_HEIGHT = 21,
  LANES_MARGIN = 7,
  LEAST_DRAG = 5;

/* The height of all the lanes. Beside the table in a low window, it leaves room for the critical
 * path's list. */
const lanesHeight = () => (innerWidth > 1100 ? clamp(innerHeight - 600, 126, 210) : 210);

class Timeline {
  constructor(page) {
    this.page = page;
    this.canvas = $('lanes');
    this.lanes = []; /* each has its processes in order of time */
    for (const process of page.run.processes) (this.lanes[process.lane] ??= []).push(process);
    for (const lane of this.lanes) lane.sort((a, b) => a.start - b.start);
    this.laneHeight = Math.min(LANE_HEIGHT, lanesHeight() / this.lanes.length);
    const height = Math.ceil(this.lanes.length * this.laneHeight) + 2 * LANES_MARGIN + AXIS_HEIGHT;
    this.canvas.style.height = `${height}px`;
    /* What lies under the selection's outline, and what lies over it. */
    [this.barLayer, this.markLayer] = [element('canvas'), element('canvas')];
    this.pathSegments = criticalSegments(page.run);
    this.drag = null;
    this.drawSoon = oncePerRepaint(() => this.draw());
    this.listenToPointer();
    this.listenToKeys();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  listenToPointer() {
    const {canvas, page} = this,
      {axis} = page;
    canvas.onpointerdown = event => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      const pans = event.pointerType === 'touch' && axis.zoomed;
      this.drag = {from: event.offsetX, to: event.offsetX, pans};
    };
    canvas.onpointermove = event => (this.drag ? this.dragTo(event.offsetX) : this.hover(event));
    canvas.onpointerup = event => this.release(event);
    canvas.onpointercancel = () => {
      this.drag = null;
      this.drawMarks();
    };
    canvas.onpointerleave = hideTip;
    /* A double click zooms out. Its first click has already selected a process, so undo that. */
    canvas.onclick = event => {
      if (this.dragged) return;
      if (event.detail > 1) return this.undoClick?.();
      this.undoClick = page.selectionUndo();
      const process = this.processAt(event);
      if (process) page.reveal(process);
    };
    canvas.ondblclick = () => axis.showAll();
    canvas.addEventListener('wheel', event => this.turnWheel(event), {passive: false});
  }

  listenToKeys() {
    const {axis} = this.page;
    const zoom = factor => () => axis.zoom(factor, this.middleOfSelection());
    $('zoom-in').onclick = zoom(2);
    $('zoom-out').onclick = zoom(0.5);
    $('unzoom').onclick = () => {
      axis.showAll();
      this.canvas.focus();
    };
    bindKeys(this.canvas, {
      '+': zoom(2),
      '=': zoom(2),
      '-': zoom(0.5),
      0: () => axis.showAll(),
      ArrowLeft: event => (event.shiftKey ? axis.pan(-0.25) : this.stepAlong(-1)),
      ArrowRight: event => (event.shiftKey ? axis.pan(0.25) : this.stepAlong(1)),
      ArrowUp: () => this.stepAcross(-1),
      ArrowDown: () => this.stepAcross(1),
      Enter: () => (this.page.selected.members ? $('grid').focus() : this.page.goTo(this.current)),
    });
  }

  /* With nothing left to zoom out of, the wheel scrolls the page. */
  turnWheel(event) {
    const {axis} = this.page,
      sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!axis.zoomed && (sideways || event.deltaY > 0)) return;
    event.preventDefault();
    if (sideways) axis.pan(event.deltaX / this.width);
    else axis.zoom(2 ** (-event.deltaY / 200), axis.time(event.offsetX, this.width));
  }

  get current() {
    return leadingProcess(this.page.run, this.page.selected);
  }

  /* The middle of the visible part of the selected process or, if there is none, of the view. */
  middleOfSelection() {
    const {from, span} = this.page.axis;
    const start = Math.max(this.current.start, from),
      end = Math.min(this.current.end, from + span);
    return start <= end ? (start + end) / 2 : from + span / 2;
  }

  stepAlong(direction) {
    const {current, page} = this;
    const lane = this.lanes[current.lane].filter(
      process => process === current || page.outline.matches(process),
    );
    page.reveal(lane[lane.indexOf(current) + direction] ?? current);
  }

  /* Selects the process that is nearest in time, in the next lane that has a match of the
   * search. */
  stepAcross(direction) {
    const time = this.middleOfSelection(),
      {page} = this;
    const distance = ({start, end}) => Math.max(start - time, time - end, 0);
    for (let lane = this.current.lane + direction; this.lanes[lane]; lane += direction) {
      const matches = this.lanes[lane].filter(process => page.outline.matches(process));
      if (matches.length > 0)
        return page.reveal(matches.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
    }
  }

  /* "400 ms from 500 ms, L1d HIT 70.0%, exit 1" */
  describe(process) {
    const {column} = this.page.heat;
    return [
      `${duration(process.end - process.start)} from ${duration(process.start)}`,
      `${column.heading} ${cellText(process.own[column.index]) || '-'}`,
      process.failed && process.outcome,
      process.critical && 'on the critical path',
    ]
      .filter(Boolean)
      .join(', ');
  }

  hover(event) {
    const process = this.processAt(event);
    if (!process) return hideTip();
    showTip(
      event,
      element('div.code', {}, process.label),
      element('div.dim', {}, this.describe(process)),
    );
  }

  dragTo(x) {
    hideTip();
    if (this.drag.pans) this.page.axis.pan((this.drag.to - x) / this.width);
    this.drag.to = x;
    this.drawMarks();
  }

  release(event) {
    if (!this.drag) return;
    const {axis} = this.page,
      {from, pans} = this.drag,
      to = event.offsetX;
    this.drag = null;
    this.dragged = Math.abs(to - from) >= Math.max(LEAST_DRAG, reachOf(event));
    if (!this.dragged || pans) return this.drawMarks();
    const [start, end] = [Math.min(from, to), Math.max(from, to)].map(x =>
      axis.time(x, this.width),
    );
    axis.show(start, end - start);
  }

  /* A bar's rectangle: at least a pixel wide, and cut to the canvas so its label stays in sight. */
  box({start, end, lane}) {
    const {axis} = this.page;
    if (end < axis.from || start > axis.from + axis.span) return null;
    const left = Math.max(Math.round(axis.x(start, this.width)), AXIS_MARGIN);
    const right = Math.min(Math.round(axis.x(end, this.width)), this.width - AXIS_MARGIN);
    return {
      x: left,
      width: Math.max(right - left - 1, 1),
      y: LANES_MARGIN + Math.floor(lane * this.laneHeight),
      height: Math.max(Math.floor(this.laneHeight) - (this.laneHeight > 8 ? 2 : 1), 1),
    };
  }

  boxes(spans) {
    return spans.map(span => this.box(span)).filter(Boolean);
  }

  /* The failures whose marks are in sight. */
  failureBars() {
    const {axis, run} = this.page;
    return this.bars(run.failures.filter(process => process.end <= axis.from + axis.span));
  }

  bars(processes) {
    const {heat, outline} = this.page;
    return processes
      .map(process => ({
        process,
        box: this.box(process),
        shade: heat.shade(process.own),
        faded: !outline.matches(process),
      }))
      .filter(bar => bar.box);
  }

  /* The matches of a search that are too small to see, and get a ring. Where there are many,
   * rings would hide them, and the fading of the rest is enough. */
  ringedBars() {
    if (!this.page.outline.found) return [];
    const small = this.drawnBars.filter(({box, faded}) => !faded && isHardToSee(box));
    return small.length <= MOST_RINGS ? small : [];
  }

  /* A ring or a failure's mark, or else the nearest bar within reach, since a short one is hard to
   * hit. Of those that are as near, a crash wins, and then a match of the search. */
  processAt(event) {
    const {offsetX: x, offsetY: y} = event;
    const nearest = (bars, reach, distanceTo) => {
      let found = null;
      for (const {process, box, faded} of bars) {
        const distance = Math.max(distanceTo(box), 0) + (faded ? 2 : process.crashed ? 0 : 1) / 4;
        if (distance <= reach) [found, reach] = [process, distance];
      }
      return found;
    };
    const from = place => Math.hypot(place.x - x, place.y - y);
    const toMark = box => from(failurePlace(box)) - FAILURE_RADIUS;
    const toBar = box =>
      Math.max(box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height);
    return (
      nearest(this.ringedBars(), reachOf(event) / 2, box => from(middleOf(box)) - RING_RADIUS) ??
      nearest(this.failureBars(), reachOf(event) / 2, toMark) ??
      nearest(this.drawnBars, reachOf(event), toBar)
    );
  }

  /* Keeps a newly selected process in sight. */
  follow() {
    const {axis, selected} = this.page;
    if (!selected.members) axis.bringIntoSight(selected);
    this.drawMarks();
  }

  draw() {
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    const {axis, run} = this.page,
      bars = (this.drawnBars = this.bars(run.processes));
    const under = blankCanvas(this.barLayer, this.canvas),
      over = blankCanvas(this.markLayer, this.canvas);
    under.putImageData(paintBars(bars, this.barLayer.width, this.barLayer.height), 0, 0);
    drawCriticalPath(over, this.boxes(this.pathSegments), this.page.outline.found ? FADED_MARK : 1);
    for (const bar of bars) drawLabel(over, bar);
    drawFailures(over, this.failureBars());
    drawRings(over, this.ringedBars());
    $('unzoom').hidden = !axis.zoomed;
    this.drawMarks();
  }

  /* Draws the selection and the drag between the two cached layers, so no bar is painted again. */
  drawMarks() {
    if (!this.width) return;
    const context = blankCanvas(this.canvas),
      height = this.canvas.clientHeight;
    const {selected, axis} = this.page;
    const shade = (left, width, alpha) => {
      Object.assign(context, {fillStyle: themeColour('accent'), globalAlpha: alpha});
      context.fillRect(left, 0, width, height - AXIS_HEIGHT);
      context.globalAlpha = 1;
    };
    axis.draw(context, this.width, height);
    const boxes = this.boxes(selected.members ?? [selected]);
    if (boxes.length === 1) shade(boxes[0].x - 1, boxes[0].width + 2, 0.14);
    context.drawImage(this.barLayer, 0, 0, this.width, height);
    axis.drawUncounted(context, this.width, height);
    Object.assign(context, {strokeStyle: themeColour('accent'), lineWidth: 2});
    for (const box of boxes)
      context.strokeRect(box.x - 1, box.y - 1, box.width + 2, box.height + 2);
    context.drawImage(this.markLayer, 0, 0, this.width, height);
    if (this.drag && !this.drag.pans) shade(this.drag.from, this.drag.to - this.drag.from, 0.2);
    const about = selected.members
      ? plural(selected.members.length, 'process', 'processes')
      : this.describe(selected);
    fill($('chosen'), [element('span.code', {}, selected.label), ` ${about}`]);
  }
}
