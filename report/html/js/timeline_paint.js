/* Draws the timeline's bars, and over them the critical path, failures and matches. */

const LEAST_LABEL_WIDTH = 26,
  LEAST_LABEL_HEIGHT = 11,
  LABEL_CHARACTER_WIDTH = 5.8,
  FAILURE_RADIUS = 6,
  RING_RADIUS = 8,
  MOST_RINGS = 100,
  PATH_WIDTH = 3,
  FADED = 0.15,
  FADED_MARK = 0.3;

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
  context.globalAlpha = faded ? FADED_MARK : 1;
  context.fillStyle = faded ? themeColour('text') : shade.ink;
  const label = fittingLabel(process, box.width - 8, LABEL_CHARACTER_WIDTH);
  context.fillText(label, box.x + 4, box.y + box.height / 2);
  context.restore();
}

/* A line inside each step's bar: under its label, or along the middle of a bar that has none. It
 * crosses the lanes only between wide steps, since hundreds of crossings would hide the bars. */
function drawCriticalPath(context, boxes, opacity) {
  context.beginPath();
  boxes.forEach(({x, y, width, height}, i) => {
    const joined = i > 0 && Math.min(width, boxes[i - 1].width) >= LEAST_LABEL_WIDTH;
    const level = y + (height < LEAST_LABEL_HEIGHT ? height / 2 : height - PATH_WIDTH / 2);
    context[joined ? 'lineTo' : 'moveTo'](x, level);
    context.lineTo(x + width + 1, level);
  });
  context.globalAlpha = opacity;
  strokeWithHalo(context, 'path', PATH_WIDTH);
  context.globalAlpha = 1;
}

/* The halo sets the line off from a bar of any colour. */
function strokeWithHalo(context, colour, width) {
  context.lineJoin = 'round';
  Object.assign(context, {strokeStyle: themeColour('panel'), lineWidth: width + 1.5}).stroke();
  Object.assign(context, {strokeStyle: themeColour(colour), lineWidth: width}).stroke();
}

const isHardToSee = box => box.width < RING_RADIUS;
const middleOf = box => ({x: box.x + box.width / 2, y: box.y + box.height / 2});

function drawRings(context, bars) {
  context.beginPath();
  for (const {x, y} of bars.map(bar => middleOf(bar.box))) {
    context.moveTo(x + RING_RADIUS, y);
    context.arc(x, y, RING_RADIUS, 0, 2 * Math.PI);
  }
  strokeWithHalo(context, 'accent', 2.5);
}

/* At the end of its bar, and of one size however thin the bar is. */
const failurePlace = box => ({x: box.x + box.width, y: box.y + box.height / 2});

function drawFailures(context, bars) {
  const [disc, cross] = ['bad', 'panel'].map(themeColour),
    arm = FAILURE_RADIUS / 2.5;
  Object.assign(context, {fillStyle: disc, strokeStyle: cross, lineWidth: 1.5});
  const drawn = new Set();
  /* Crashes go on top. */
  for (const {process, box, faded} of bars.toSorted(
    (a, b) => !b.process.crashed - !a.process.crashed,
  )) {
    const {x, y} = failurePlace(box),
      spot = [Math.round(x / 3), Math.round(y / 3), faded, process.crashed].join();
    if (drawn.has(spot)) continue;
    drawn.add(spot);
    context.globalAlpha = faded ? FADED_MARK : 1;
    context.beginPath();
    context.arc(x, y, process.crashed ? FAILURE_RADIUS + 1 : FAILURE_RADIUS - 1, 0, 2 * Math.PI);
    context.fill();
    for (const slope of process.crashed ? [1, -1] : []) {
      context.moveTo(x - arm, y - slope * arm);
      context.lineTo(x + arm, y + slope * arm);
    }
    context.stroke();
  }
  context.globalAlpha = 1;
}
