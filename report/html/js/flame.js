/* A flame graph with its root at the top, and what the pointer, the keys and its search do there.
 * What it shows is a `plot`:
 *   widths           for each node of the call tree, with its callees
 *   colour(node)     a CSS colour on which the page's text can be read
 *   describe(node)   its figures in words
 *   summary(nodes)   the same for the matches of a search
 *   absence          what to say if the root has no width */

/* Browsers cap a canvas's size. Zooming in reaches the frames below these. */
const MOST_FLAME_ROWS = 160;
const FLAME_CHARACTER_WIDTH = 6.7;

class FlameGraph {
  constructor(tree) {
    this.tree = tree;
    this.canvas = $('frames');
    this.zoomed = this.current = 0;
    this.drawSoon = oncePerRepaint(() => this.draw());
    $('flame').hidden = false;
    this.listenToPointer();
    this.listenToKeys();
    new ResizeObserver(() => this.drawSoon()).observe($('flame-head'));
  }

  /* The zoom stays if the new plot has that frame too. */
  show(plot) {
    this.plot = plot;
    if (plot.widths[this.zoomed] === 0) this.zoomed = 0;
    this.current = this.zoomed;
    this.rowCount = 0;
    this.search($('flame-search').value);
  }

  listenToPointer() {
    const {canvas} = this;
    canvas.onclick = event => {
      const node = this.nodeAt(event);
      hideTip();
      if (node != null && event.detail < 2) this.zoomTo(node);
    };
    canvas.onpointermove = event => {
      const node = event.pointerType === 'touch' ? null : this.nodeAt(event);
      canvas.style.cursor = node == null ? '' : 'pointer';
      if (node == null) return hideTip();
      const figures = element('div.dim', {}, this.plot.describe(node));
      showTip(event, element('div.code', {}, this.tree.name(node)), figures);
    };
    canvas.onpointerleave = hideTip;
    $('flame-reset').onclick = () => {
      this.canvas.focus({preventScroll: true});
      this.goTo(0);
    };
  }

  listenToKeys() {
    const {tree} = this;
    bindKeys(this.canvas, {
      ArrowUp: () => this.moveTo(tree.parents[this.current]),
      ArrowDown: () => this.moveTo(tree.children(this.current, this.plot.widths)[0]),
      ArrowLeft: () => this.stepAlong(-1),
      ArrowRight: () => this.stepAlong(1),
      Enter: () => this.goTo(this.current),
      '+': () => this.goTo(this.current),
      '-': () => this.goTo(tree.parents[this.zoomed]),
      0: () => this.goTo(0),
      Escape: () => this.goTo(0),
    });
    $('flame-search').oninput = () => this.search($('flame-search').value);
    bindKeys($('flame-search'), {
      Enter: event => this.goToMatch(event.shiftKey ? -1 : 1),
      Escape: () => this.search(''),
    });
  }

  search(query) {
    if ($('flame-search').value !== query) $('flame-search').value = query;
    this.found = query.trim() ? this.tree.search(query.trim(), this.plot.widths) : null;
    const nodes = this.found?.outermost;
    $('flame-matches').value = !nodes ? '' : nodes.length ? this.plot.summary(nodes) : 'no match';
    this.drawSoon();
  }

  /* Scrolls to the graph from a link elsewhere on the page, and finds the function if one is
   * given. */
  visit(name) {
    this.search(name ? `"${name}"` : '');
    this.zoomTo(0);
    $('flame').scrollIntoView();
    this.canvas.focus({preventScroll: true});
  }

  goToMatch(direction) {
    const nodes = this.found?.outermost ?? [],
      place = nodes.indexOf(this.zoomed);
    if (nodes.length > 0) this.goTo(nodes.at(place < 0 ? 0 : (place + direction) % nodes.length));
  }

  zoomTo(node) {
    this.zoomed = this.current = node;
    this.draw();
  }

  goTo(node) {
    this.zoomTo(node);
    this.moveTo(node);
  }

  /* A frame that has no box, being too narrow or too deep, gets one by a zoom. */
  moveTo(node = this.current) {
    if (!this.boxOf(node)) this.zoomTo(node);
    this.current = node;
    this.showCurrent();
    $('flame-cursor').style.scrollMarginTop = `${$('flame-head').offsetHeight}px`;
    $('flame-cursor').scrollIntoView({block: 'nearest'});
  }

  stepAlong(direction) {
    const row = this.rowOf(this.current);
    this.moveTo(row[row.findIndex(box => box.node === this.current) + direction]?.node);
  }

  rowOf(node) {
    return this.rows[this.tree.depths[node] - this.topDepth] ?? [];
  }

  boxOf(node) {
    return this.rowOf(node).find(box => box.node === node);
  }

  /* The nearest within reach in the row, since a narrow frame is hard to hit. */
  nodeAt(event) {
    let found = null,
      reach = reachOf(event);
    for (const {node, x, width} of this.rows[Math.floor(event.offsetY / this.rowHeight)] ?? []) {
      const distance = Math.max(x - event.offsetX, event.offsetX - x - width, 0);
      if (distance < reach) [found, reach] = [node, distance];
    }
    return found;
  }

  /* Makes `rows`, each a list of {node, x, width} from left to right. The zoomed frame and its
   * callers have the whole width. */
  layOut(width) {
    const {tree, zoomed} = this;
    this.topDepth = Math.max(0, tree.depths[zoomed] - MOST_FLAME_ROWS / 2);
    this.rows = [];
    for (let node = zoomed, depth = tree.depths[zoomed]; depth >= this.topDepth; depth--) {
      this.rows.unshift([{node, x: 0, width}]);
      node = tree.parents[node];
    }
    const scale = width / this.plot.widths[zoomed];
    while (this.rows.length < MOST_FLAME_ROWS) {
      const row = this.rows.at(-1).flatMap(box => (box.narrow ? [] : this.callees(box, scale)));
      if (row.length === 0) break;
      this.rows.push(row);
    }
  }

  /* Frames narrower than a pixel share one box for each pixel, and their callees get none, so the
   * canvas bounds the number of boxes. A shared box is that of a match, if one of them has any. */
  callees({node: caller, x}, scale) {
    const boxes = [],
      {widths} = this.plot;
    for (const node of this.tree.children(caller, widths)) {
      const width = widths[node] * scale,
        last = boxes.at(-1);
      if (width >= 1) boxes.push({node, x, width});
      else if (!last?.narrow || x >= last.x + 1) boxes.push({node, x, width: 1, narrow: true});
      else if (this.found?.matchesBelow[node]) last.node = node;
      x += width;
    }
    return boxes;
  }

  /* The canvas doesn't shrink on a zoom, which would move the page under the pointer. */
  draw() {
    const {canvas, plot} = this;
    $('flame-body').hidden = plot.widths[0] === 0;
    $('flame-reset').disabled = this.zoomed === 0;
    if ($('flame-body').hidden) {
      this.rows = [];
      return fill($('flame-reading'), [element('div.dim', {}, plot.absence)]);
    }
    this.rowHeight = parseFloat(getComputedStyle(canvas).getPropertyValue('--frame'));
    this.layOut(canvas.clientWidth);
    this.rowCount = Math.max(this.rowCount, this.rows.length);
    canvas.style.height = `${this.rowCount * this.rowHeight}px`;
    const context = blankCanvas(canvas),
      inks = {text: themeColour('text'), match: themeColour('match')};
    context.font = `11px ${themeColour('mono')}`;
    this.rows.forEach((row, i) => {
      for (const box of row) this.drawBox(context, box, i * this.rowHeight, inks);
    });
    this.showCurrent();
  }

  /* The zoomed frame's callers are faded, and so is all that a search doesn't find. */
  drawBox(context, {node, x, width, narrow}, y, inks) {
    const matches = this.found?.[narrow ? 'matchesBelow' : 'matches'][node];
    const faded = this.found ? !matches : node < this.zoomed;
    context.globalAlpha = faded ? 0.45 : 1;
    context.fillStyle = matches ? inks.match : this.plot.colour(node);
    context.fillRect(x, y, width > 3 ? width - 1 : width, this.rowHeight - 1);
    const room = Math.floor((width - 7) / FLAME_CHARACTER_WIDTH);
    if (room < 3) return;
    const name = this.tree.name(node),
      label = name.length > room ? `${name.slice(0, room - 1)}\u2026` : name;
    Object.assign(context, {fillStyle: inks.text, globalAlpha: faded ? 0.7 : 1});
    context.fillText(label, x + 3, y + this.rowHeight / 2, width - 7);
  }

  showCurrent() {
    if (!this.boxOf(this.current)) this.current = this.zoomed;
    const {x, width} = this.boxOf(this.current),
      top = (this.tree.depths[this.current] - this.topDepth) * this.rowHeight;
    const across = pixels => `${(100 * pixels) / this.canvas.clientWidth}%`;
    Object.assign($('flame-cursor').style, {
      left: across(x),
      top: `${top}px`,
      width: across(width),
    });
    fill($('flame-reading'), [
      element('div.code', {}, this.tree.name(this.current)),
      element('div.dim', {}, this.plot.describe(this.current)),
    ]);
  }
}
