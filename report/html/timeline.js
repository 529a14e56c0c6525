/* When each process ran, on one canvas. Drag across it to zoom; click to select. */

const LANE_HEIGHT = 21, LANES_HEIGHT = 250, LEAST_DRAG = 5, LEAST_LABEL_WIDTH = 26;

class Timeline {
  constructor(page) {
    this.page = page;
    this.canvas = $('lanes');
    const lanes = page.run.processes.reduce((most, process) => Math.max(most, process.lane + 1), 1);
    this.laneHeight = Math.min(LANE_HEIGHT, LANES_HEIGHT / lanes);
    this.canvas.style.height = `${Math.ceil(lanes * this.laneHeight) + AXIS_HEIGHT + 2}px`;
    this.picture = document.createElement('canvas');
    this.drag = null;
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  listen() {
    const {canvas, page: {axis}} = this;
    const unzoom = () => axis.show(0, axis.length);
    canvas.onpointerdown = event => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = {from: event.offsetX, to: event.offsetX};
    };
    canvas.onpointermove = event => this.move(event);
    canvas.onpointerup = event => this.release(event);
    canvas.onpointercancel = () => {
      this.drag = null;
      this.drawMarks();
    };
    canvas.onpointerleave = hideTip;
    canvas.ondblclick = unzoom;
    canvas.addEventListener('wheel', event => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) axis.pan(event.deltaX / this.width);
      else axis.zoom(2 ** (-event.deltaY / 200), axis.time(event.offsetX, this.width));
    }, {passive: false});
    $('unzoom').onclick = () => {
      unzoom();
      canvas.focus();
    };
    bindKeys(canvas, {
      '+': () => axis.zoom(2), '=': () => axis.zoom(2), '-': () => axis.zoom(0.5), '0': unzoom,
      ArrowLeft: () => axis.pan(-0.25), ArrowRight: () => axis.pan(0.25),
    });
  }

  move(event) {
    if (this.drag) {
      this.drag.to = event.offsetX;
      this.drawMarks();
    }
    const process = this.drag ? null : this.processAt(event.offsetX, event.offsetY);
    if (!process) return hideTip();
    const {column} = this.page.heat;
    const figure = `${column.heading} ${cellText(process.own[column.index])}`;
    showTip(event, element('div.code', {}, process.label),
      element('div.dim', {}, `${duration(process.end - process.start)}, ${figure}`));
  }

  release(event) {
    if (!this.drag) return;
    const {axis} = this.page, from = this.drag.from, to = event.offsetX;
    this.drag = null;
    if (Math.abs(to - from) >= LEAST_DRAG) {
      const [start, end] = [Math.min(from, to), Math.max(from, to)].map(x => axis.time(x, this.width));
      return axis.show(start, end - start);
    }
    const process = this.processAt(to, event.offsetY);
    if (process) this.page.reveal(process);
    else this.drawMarks();
  }

  /* Never less than a pixel, and cut to the canvas so that its label stays in sight. */
  box(process) {
    const {axis} = this.page;
    if (process.end < axis.from || process.start > axis.from + axis.span) return null;
    const left = Math.max(axis.x(process.start, this.width), AXIS_MARGIN);
    const right = Math.min(axis.x(process.end, this.width), this.width - AXIS_MARGIN);
    return {
      x: left, width: Math.max(right - left - 1, 1),
      y: 2 + process.lane * this.laneHeight,
      height: Math.max(this.laneHeight - (this.laneHeight > 8 ? 2 : 1), 1),
    };
  }

  /* The nearest within a few pixels, since a short process is hard to hit. */
  processAt(x, y) {
    let nearest = null, least = 4;
    for (const process of this.page.run.processes) {
      const box = this.box(process);
      if (!box) continue;
      const distance = Math.max(box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height, 0);
      if (distance < least) [nearest, least] = [process, distance];
    }
    return nearest;
  }

  draw() {
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    const {axis, heat, run, outline} = this.page;
    const context = blankCanvas(this.canvas);
    const unknown = {fill: themeColour('unknown'), ink: themeColour('text')};
    axis.draw(context, this.width, this.canvas.clientHeight);
    for (const process of run.processes) {
      const box = this.box(process);
      if (!box) continue;
      context.globalAlpha = outline.matches(process) ? 1 : 0.15;
      this.drawProcess(context, process, box, heat.shade(process.own) ?? unknown);
    }
    this.picture.width = this.canvas.width;
    this.picture.height = this.canvas.height;
    this.picture.getContext('2d').drawImage(this.canvas, 0, 0);
    $('unzoom').hidden = !axis.zoomed;
    this.drawMarks();
  }

  drawProcess(context, process, box, shade) {
    context.fillStyle = shade.fill;
    context.fillRect(box.x, box.y, box.width, box.height);
    if (box.width < LEAST_LABEL_WIDTH || box.height < 11) return;
    context.save();
    context.beginPath();
    context.rect(box.x, box.y, box.width - 3, box.height);
    context.clip();
    context.fillStyle = shade.ink;
    context.fillText(process.label, box.x + 4, box.y + box.height / 2 + 1);
    context.restore();
  }

  /* The selection and the drag go over a copy of the picture: moving them redraws no process. */
  drawMarks() {
    if (!this.width) return;
    const context = blankCanvas(this.canvas), height = this.canvas.clientHeight;
    context.drawImage(this.picture, 0, 0, this.width, height);
    context.fillStyle = context.strokeStyle = themeColour('accent');
    context.lineWidth = 2;
    const {selected} = this.page;
    for (const process of selected?.members ?? (selected ? [selected] : [])) {
      const box = this.box(process);
      if (box) context.strokeRect(box.x - 1, box.y - 1, box.width + 2, box.height + 2);
    }
    context.globalAlpha = 0.2;
    if (this.drag) context.fillRect(this.drag.from, 0, this.drag.to - this.drag.from, height - AXIS_HEIGHT);
  }
}
