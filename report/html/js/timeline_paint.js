/* Draws the timeline's bars, and the marks of failures and of the critical path over them. */

const LEAST_LABEL_WIDTH = 26,
  LEAST_LABEL_HEIGHT = 11,
  LABEL_CHARACTER_WIDTH = 5.8,
  FAILURE_RADIUS = 6,
  FADED = 0.15;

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
  const label = fittingLabel(process, box.width - 8, LABEL_CHARACTER_WIDTH);
  context.fillText(label, box.x + 4, box.y + box.height / 2);
  context.restore();
}

/* A line under each step. It crosses the lanes only between wide steps, since hundreds of crossings
 * would hide the bars. */
function drawCriticalPath(context, boxes) {
  context.beginPath();
  boxes.forEach(({x, y, width, height}, i) => {
    const joined = i > 0 && Math.min(width, boxes[i - 1].width) >= LEAST_LABEL_WIDTH;
    context[joined ? 'lineTo' : 'moveTo'](x, y + height);
    context.lineTo(x + width + 1, y + height);
  });
  for (const [colour, width] of [
    ['panel', 4],
    ['path', 2.5],
  ]) {
    Object.assign(context, {strokeStyle: themeColour(colour), lineWidth: width, lineJoin: 'round'});
    context.stroke();
  }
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
    context.globalAlpha = faded ? 2 * FADED : 1;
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
