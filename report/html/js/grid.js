/* The table of processes. Only the rows in sight exist as elements. On a phone a row has two lines:
 * the name, and the figures under it. */

const SPARE_ROWS = 8,
  INDENT = 14,
  DEEPEST_INDENT = 6,
  NAME_PADDING = 44,
  LEAST_NAME_WIDTH = 260,
  BEST_NAME_WIDTH = 330,
  SCROLLBAR_WIDTH = 14;

/* Browsers cap an element's height. Past this, a pixel of scrolling stands for more than one. */
const TALLEST_EXTENT = 8_000_000;

const COMMAND_COLUMN = {kind: 'command', heading: 'COMMAND'};
const PID_COLUMN = {kind: 'pid', heading: 'PID', width: PID_WIDTH, importance: 0};
const NUMBER_HEADINGS = {programs: 'COUNT', regions: 'CALLS'};

class Grid {
  constructor(page) {
    this.page = page;
    this.outline = page.outline;
    this.element = $('grid');
    this.cursor = -1;
    for (const column of page.run.columns) column.width = columnWidth(page.run, column);
    this.listen();
  }

  /* Fits the columns to the window, and makes their headings. */
  layOut() {
    const {run} = this.page,
      {outline} = this,
      {style} = $('main');
    const usable = run.columns.filter(column => column.kind !== 'vs-parent' || !outline.isGrouped);
    /* The sorted column stays in sight, since its heading is the only way to end the sort. */
    if (outline.isGrouped && outline.order?.column.kind === 'vs-parent') outline.order = null;
    const isUsual = column => column.usual || column === outline.order?.column;
    const usual = [PID_COLUMN, ...usable.filter(isUsual)];
    const asked = $('more').checked ? [PID_COLUMN, ...usable] : usual;
    const css = getComputedStyle(this.element);
    this.rowHeight = parseFloat(css.getPropertyValue('--row'));
    this.twoLines = css.getPropertyValue('--lines') === '2';
    style.setProperty(
      '--best-width',
      `${BEST_NAME_WIDTH + widthOfColumns(asked) + SCROLLBAR_WIDTH}px`,
    );

    const nameWidth = this.twoLines ? 0 : LEAST_NAME_WIDTH,
      room = this.element.clientWidth;
    PID_COLUMN.importance = outline.isGrouped ? Number.MAX_VALUE : 0;
    const fitting = fittingColumns(usual, room - nameWidth, outline.order?.column);
    const columns = $('more').checked ? asked : fitting;
    const widths = columns.map(column => `${column.width}px`).join(' ');
    style.setProperty('--columns', `minmax(0, 1fr) ${widths}`);
    style.setProperty('--grid-width', `${nameWidth + widthOfColumns(columns)}px`);
    style.setProperty('--view-width', `${room}px`);
    this.nameWidth = this.twoLines ? room : Math.max(room - widthOfColumns(columns), nameWidth);

    const hidden = usable.length + 1 - fitting.length;
    $('more').parentElement.hidden = hidden === 0 && !$('more').checked;
    $('unseen').textContent = $('more').checked ? '' : `(${hidden} more)`;
    /* Headings that stay the same keep the keyboard's focus. */
    if (columns.length === this.columns?.length && columns.every((c, i) => c === this.columns[i]))
      return;
    this.columns = columns;
    this.makeHeadings();
    fill($('key'), columnKey(run, columns));
  }

  makeHeadings() {
    this.headings = [COMMAND_COLUMN, ...this.columns].map(column => {
      const meaning = columnMeaning(this.page.run, column);
      const title = `Sort by ${meaning ?? column.noun ?? column.kind}`;
      const button = element('button', {type: 'button', title}, column.heading);
      button.onclick = () => this.sortBy(column);
      button.onfocus = () => this.scrollToHeading(button);
      return {column, button, cell: element('div', {role: 'columnheader'}, button)};
    });
    fill(
      $('headings'),
      this.headings.map(heading => heading.cell),
    );
  }

  /* The browser doesn't scroll to a focused heading that lies under the sticky COMMAND column. */
  scrollToHeading(button) {
    const names = $('headings').firstChild;
    if (names.contains(button)) return;
    const {left, right} = button.getBoundingClientRect(),
      start = this.element.getBoundingClientRect().left;
    const covered = this.twoLines ? 0 : names.offsetWidth;
    this.element.scrollLeft += clamp(
      0,
      right - start - this.element.clientWidth,
      left - start - covered,
    );
  }

  /* The first click puts the worst on top, the second reverses that, and the third ends the
   * sort. */
  sortBy(column) {
    const {order, isGrouped} = this.outline;
    const ascending =
      lowestIsWorst(column) || column === COMMAND_COLUMN || (column === PID_COLUMN && !isGrouped);
    if (order?.column !== column) this.outline.order = {column, ascending};
    else
      this.outline.order = order.ascending === ascending ? {column, ascending: !ascending} : null;
    this.element.scrollTop = 0;
    const {columns} = this;
    this.layOut();
    if (this.columns !== columns) this.element.focus({preventScroll: true});
    this.update();
  }

  listen() {
    const pageRows = () => Math.max(1, Math.floor(this.viewHeight / this.rowHeight) - 1);
    const toggle = () => this.toggle(this.cursor);
    bindKeys(this.element, {
      ArrowDown: () => this.moveTo(this.cursor + 1),
      ArrowUp: () => this.moveTo(this.cursor - 1),
      PageDown: () => this.moveTo(this.cursor + pageRows()),
      PageUp: () => this.moveTo(this.cursor - pageRows()),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(Infinity),
      ArrowRight: () => this.stepIn(),
      ArrowLeft: () => this.stepOut(),
      Enter: toggle,
      ' ': toggle,
    });
    /* Not on click: selecting redraws the row under the pointer, which would swallow the second
     * half of a double click. A tap sends this event too. */
    $('rows').onmousedown = event => {
      const row = event.target.closest('.row');
      if (!row || event.button !== 0) return;
      event.preventDefault();
      const index = Number(row.dataset.index);
      const toggles = event.target.matches('.twisty') || event.detail === 2;
      this.moveTo(index);
      this.element.focus({preventScroll: true});
      if (toggles) this.toggle(index);
    };
    this.element.onfocus = () => this.element.matches(':focus-visible') && this.scrollToCursor(0);
    this.element.onscroll = () => this.draw();
    new ResizeObserver(() =>
      requestAnimationFrame(() => {
        this.layOut();
        this.refresh();
      }),
    ).observe(this.element);
  }

  toggle(index) {
    const row = this.outline.rows[index];
    if (row?.expanded == null) return;
    this.outline.toggle(row.item);
    this.update();
  }

  stepIn() {
    const row = this.outline.rows[this.cursor];
    if (row?.expanded) this.moveTo(this.cursor + 1);
    else this.toggle(this.cursor);
  }

  stepOut() {
    const row = this.outline.rows[this.cursor];
    if (row?.expanded) this.toggle(this.cursor);
    else if (row?.depth > 0)
      this.moveTo(
        this.outline.rows.findLastIndex((r, i) => i < this.cursor && r.depth < row.depth),
      );
  }

  moveTo(index) {
    const {rows} = this.outline;
    if (rows.length === 0) return;
    this.cursor = clamp(index, 0, rows.length - 1);
    this.page.select(rows[this.cursor].item);
    this.scrollToCursor(0);
  }

  /* Scrolls as little as it takes to show the selected row, with `margin` rows on either side. */
  scrollToCursor(margin) {
    if (this.cursor < 0) return;
    const top = this.cursor * this.rowHeight;
    const offset = clamp(
      this.element.scrollTop * this.scrollScale,
      top + (margin + 1) * this.rowHeight - this.viewHeight,
      top - margin * this.rowHeight,
    );
    this.element.scrollTop = offset / this.scrollScale;
    this.draw();
  }

  get viewHeight() {
    return Math.max(
      this.rowHeight,
      this.element.clientHeight - $('headings').offsetHeight - $('total').offsetHeight,
    );
  }

  get scrollScale() {
    const height = this.outline.rows.length * this.rowHeight;
    return height > TALLEST_EXTENT
      ? (height - this.viewHeight) / (TALLEST_EXTENT - this.viewHeight)
      : 1;
  }

  update() {
    this.outline.update();
    this.refresh();
  }

  refresh() {
    this.cursor = this.outline.indexOf(this.page.selected);
    const {rows, order, layout, found, foundTotal} = this.outline;
    for (const {column, cell, button} of this.headings) {
      if (column !== order?.column) cell.removeAttribute('aria-sort');
      else cell.setAttribute('aria-sort', order.ascending ? 'ascending' : 'descending');
      if (column === PID_COLUMN) button.textContent = NUMBER_HEADINGS[layout] ?? 'PID';
      if (column === COMMAND_COLUMN)
        button.textContent = layout === 'regions' ? 'REGION' : 'COMMAND';
    }
    fill($('total'), [
      element(
        'div',
        {role: 'gridcell'},
        found ? `total of ${plural(found.size, 'match', 'matches')}` : 'total',
      ),
      this.figures({}, foundTotal ?? this.page.run.total),
    ]);
    this.element.setAttribute('aria-rowcount', rows.length + 2);
    $('total').setAttribute('aria-rowindex', rows.length + 2);
    $('extent').style.height = `${Math.min(rows.length * this.rowHeight, TALLEST_EXTENT)}px`;
    this.draw();
  }

  draw() {
    const {scrollTop} = this.element,
      offset = scrollTop * this.scrollScale;
    const first = Math.max(0, Math.floor(offset / this.rowHeight) - SPARE_ROWS);
    const end = Math.ceil((offset + this.viewHeight) / this.rowHeight) + SPARE_ROWS;
    $('rows').style.top = `${scrollTop - offset + first * this.rowHeight}px`;
    fill(
      $('rows'),
      this.outline.rows.slice(first, end).map((row, i) => this.rowElement(row, first + i)),
    );
    if ($(`row-${this.cursor}`))
      this.element.setAttribute('aria-activedescendant', `row-${this.cursor}`);
    else this.element.removeAttribute('aria-activedescendant');
  }

  figures(item, cells) {
    const {run} = this.page;
    return this.columns.map(column => {
      if (column === PID_COLUMN)
        return element(
          'div.dim',
          {role: 'gridcell'},
          item.members ? countText(item.number) : this.outline.isGrouped ? null : item.pid,
        );
      const cell = cellElement(run, 'div', cells[column.index], column, {role: 'gridcell'});
      const sentence = cellSentence(run, item, cells, column);
      if (sentence) cell.title = `${subjectOf(item, cells)} ${sentence}`;
      return cell;
    });
  }

  nameCell(item, depth, cells) {
    const outcome = item.failed ? item.outcome.replace('killed by ', '') : '';
    const indent = Math.min(depth, DEEPEST_INDENT) * INDENT;
    const badgeRoom = (outcome ? 24 + CHARACTER_WIDTH * outcome.length : 0) + (item.flags ? 42 : 0);
    const label = fittingLabel(item, this.nameWidth - indent - NAME_PADDING - badgeRoom);
    return element(
      'div',
      {role: 'gridcell'},
      element('span.indent', {style: `width: ${indent}px`}),
      depth > DEEPEST_INDENT ? element('span.dim', {title: 'Depth'}, `${depth}`) : null,
      element('span.twisty'),
      this.page.heat.swatch(cells),
      element('span.code', {title: item.label}, label),
      this.outline.isGrouped && item.pid != null ? element('span.dim', {}, `(${item.pid})`) : null,
      outcomeBadge(item, outcome),
      flagBadges(item),
    );
  }

  rowElement({item, depth, expanded}, index) {
    const cells = this.outline.cells(item);
    const attributes = {
      id: `row-${index}`,
      role: 'row',
      'data-index': index,
      'aria-rowindex': index + 2,
      'aria-level': depth + 1,
      'aria-expanded': expanded,
      'aria-selected': index === this.cursor,
    };
    return element(
      this.outline.matches(item) ? 'div.row' : 'div.row.context',
      attributes,
      this.nameCell(item, depth, cells),
      this.figures(item, cells),
    );
  }
}
