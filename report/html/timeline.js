/* When each process ran, on one canvas. Drag across it to zoom; click to select. */

const LANE_HEIGHT = 21,
  LANES_HEIGHT = 250,
  LEAST_DRAG = 5,
  LEAST_LABEL_WIDTH = 26,
  LEAST_LABEL_HEIGHT = 11;
const FADED = 0.15;

/* Pixel by pixel, which is several times faster than tens of thousands of fillRect calls. Where
 * bars share a pixel, a match of the search wins, and then the hottest. */
function paintBars(bars, width, height) {
  const image = new ImageData(width, height),
    pixels = new DataView(image.data.buffer);
  const ranks = new Uint8Array(width * height),
    scale = devicePixelRatio;
  for (const {
    box,
    shade: {rank: heat, rgb},
    faded,
  } of bars) {
    const rank = heat + (faded ? 0 : HEAT_STEPS + 2);
    const colour = (rgb[0] << 24) | (rgb[1] << 16) | (rgb[2] << 8) | (faded ? 255 * FADED : 255);
    const left = Math.round(box.x * scale),
      right = left + Math.round(box.width * scale);
    const bottom = Math.min(Math.round((box.y + box.height) * scale), height);
    for (let y = Math.round(box.y * scale); y < bottom; y++) {
      for (let at = y * width + left; at < y * width + right; at++) {
        if (ranks[at] >= rank) continue;
        ranks[at] = rank;
        pixels.setInt32(4 * at, colour);
      }
    }
  }
  return image;
}

function drawLabel(context, {process, box, shade, faded}) {
  if (box.width < LEAST_LABEL_WIDTH || box.height < LEAST_LABEL_HEIGHT) return;
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width - 3, box.height);
  context.clip();
  context.globalAlpha = faded ? 2 * FADED : 1;
  context.fillStyle = faded ? themeColour('text') : shade.ink;
  context.fillText(process.label, box.x + 4, box.y + box.height / 2 + 1);
  context.restore();
}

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
    const {
      canvas,
      page: {axis},
    } = this;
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
    canvas.addEventListener(
      'wheel',
      event => {
        event.preventDefault();
        if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) axis.pan(event.deltaX / this.width);
        else axis.zoom(2 ** (-event.deltaY / 200), axis.time(event.offsetX, this.width));
      },
      {passive: false},
    );
    $('unzoom').onclick = () => {
      unzoom();
      canvas.focus();
    };
    bindKeys(canvas, {
      '+': () => axis.zoom(2),
      '=': () => axis.zoom(2),
      '-': () => axis.zoom(0.5),
      0: unzoom,
      ArrowLeft: () => axis.pan(-0.25),
      ArrowRight: () => axis.pan(0.25),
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
    showTip(
      event,
      element('div.code', {}, process.label),
      element('div.dim', {}, `${duration(process.end - process.start)}, ${figure}`),
    );
  }

  release(event) {
    if (!this.drag) return;
    const {axis} = this.page,
      from = this.drag.from,
      to = event.offsetX;
    this.drag = null;
    if (Math.abs(to - from) >= LEAST_DRAG) {
      const [start, end] = [Math.min(from, to), Math.max(from, to)].map(x =>
        axis.time(x, this.width),
      );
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
    const left = Math.max(Math.round(axis.x(process.start, this.width)), AXIS_MARGIN);
    const right = Math.min(Math.round(axis.x(process.end, this.width)), this.width - AXIS_MARGIN);
    return {
      x: left,
      width: Math.max(right - left - 1, 1),
      y: 2 + Math.floor(process.lane * this.laneHeight),
      height: Math.max(Math.floor(this.laneHeight) - (this.laneHeight > 8 ? 2 : 1), 1),
    };
  }

  /* The nearest within a few pixels, since a short process is hard to hit. */
  processAt(x, y) {
    let nearest = null,
      least = 4;
    for (const process of this.page.run.processes) {
      const box = this.box(process);
      if (!box) continue;
      const distance = Math.max(
        box.x - x,
        x - box.x - box.width,
        box.y - y,
        y - box.y - box.height,
        0,
      );
      if (distance < least) [nearest, least] = [process, distance];
    }
    return nearest;
  }

  /* Once a frame, however many keys or turns of the wheel came in. */
  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    const {axis, heat, run, outline} = this.page;
    const bars = run.processes
      .map(process => ({
        process,
        box: this.box(process),
        shade: heat.shade(process.own),
        faded: !outline.matches(process),
      }))
      .filter(bar => bar.box);
    const context = blankCanvas(this.canvas),
      {width, height} = this.canvas;
    const picture = Object.assign(this.picture, {width, height}).getContext('2d');
    picture.putImageData(paintBars(bars, width, height), 0, 0);
    picture.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(picture, {font: context.font, textBaseline: context.textBaseline});
    for (const bar of bars) drawLabel(picture, bar);
    $('unzoom').hidden = !axis.zoomed;
    this.drawMarks();
  }

  /* The selection and the drag go over a kept picture: moving them redraws no process. */
  drawMarks() {
    if (!this.width) return;
    const context = blankCanvas(this.canvas),
      height = this.canvas.clientHeight;
    this.page.axis.draw(context, this.width, height);
    context.drawImage(this.picture, 0, 0, this.width, height);
    context.fillStyle = context.strokeStyle = themeColour('accent');
    context.lineWidth = 2;
    const {selected} = this.page;
    for (const process of selected?.members ?? (selected ? [selected] : [])) {
      const box = this.box(process);
      if (box) context.strokeRect(box.x - 1, box.y - 1, box.width + 2, box.height + 2);
    }
    context.globalAlpha = 0.2;
    if (this.drag)
      context.fillRect(this.drag.from, 0, this.drag.to - this.drag.from, height - AXIS_HEIGHT);
  }
}
