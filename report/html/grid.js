/* The table of processes. Only the rows in sight exist as elements. */

const ROW_HEIGHT = 24,
  INDENT = 14,
  DEEPEST_INDENT = 10,
  SPARE_ROWS = 8,
  COMMAND_WIDTH = 260,
  PID_WIDTH = 64,
  CELL_PADDING = 10;

/* Browsers cap an element's height. Past this, a pixel of scrolling stands for more than one. */
const TALLEST_EXTENT = 8_000_000;

const NAME_COLUMNS = [
  {kind: 'command', heading: 'COMMAND'},
  {kind: 'pid', heading: 'PID'},
];

/* Room for its heading with the sorting arrow, and for any of its figures in the total's bold. */
function columnWidth(run, {heading, index}) {
  const shapes = new Set();
  const add = cells => shapes.add(cellText(cells?.[index] ?? ['']).replace(/\d/g, '0'));
  add(run.total);
  for (const item of [...run.processes, ...run.programs]) [item.own, item.subtree].forEach(add);
  const context = document.createElement('canvas').getContext('2d');
  context.font = `600 ${getComputedStyle(document.body).fontSize} system-ui, sans-serif`;
  const widths = [...shapes].map(shape => context.measureText(shape).width + CELL_PADDING);
  return Math.ceil(Math.max(16 + 7 * heading.length, ...widths));
}

class Grid {
  constructor(page) {
    this.page = page;
    this.outline = page.outline;
    this.element = $('grid');
    this.cursor = -1;
    this.listen();
  }

  setColumns(columns) {
    this.columns = columns;
    this.sizeColumns();
    this.makeHeadings();
    fill($('total'), [
      element('div', {role: 'gridcell'}, 'total'),
      element('div', {role: 'gridcell'}),
      this.figures(this.page.run.total),
    ]);
  }

  sizeColumns() {
    const widths = [
      PID_WIDTH,
      ...this.columns.map(column => (column.width ??= columnWidth(this.page.run, column))),
    ];
    const {style} = $('left');
    style.setProperty('--columns', `minmax(0, 1fr) ${widths.map(width => `${width}px`).join(' ')}`);
    style.setProperty(
      '--grid-width',
      `${widths.reduce((sum, width) => sum + width, COMMAND_WIDTH)}px`,
    );
  }

  makeHeadings() {
    this.headings = [...NAME_COLUMNS, ...this.columns].map(column => {
      const button = element(
        'button',
        {type: 'button', title: `Sort by ${column.key ?? column.kind}`},
        column.heading,
      );
      button.onclick = () => this.sortBy(column);
      return {column, button, cell: element('div', {role: 'columnheader'}, button)};
    });
    fill(
      $('headings'),
      this.headings.map(heading => heading.cell),
    );
  }

  /* First the worst on top, then the reverse, then the order of birth again. */
  sortBy(column) {
    const ascending = ['command', 'pid', 'hit', 'ratio'].includes(column.kind),
      {order} = this.outline;
    if (order?.column !== column) this.outline.order = {column, ascending};
    else
      this.outline.order = order.ascending === ascending ? {column, ascending: !ascending} : null;
    this.element.scrollTop = 0;
    this.update();
  }

  listen() {
    const pageRows = () => Math.max(1, Math.floor(this.viewHeight / ROW_HEIGHT) - 1);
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
     * half of a double click. */
    $('rows').onmousedown = event => {
      const row = event.target.closest('.row');
      if (!row || event.button !== 0) return;
      event.preventDefault();
      this.element.focus({preventScroll: true});
      const index = Number(row.dataset.index);
      const toggles = event.target.matches('.twisty') || event.detail === 2;
      this.moveTo(index);
      if (toggles) this.toggle(index);
    };
    this.element.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.element);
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
    else if (row?.depth > 0) this.moveTo(this.outline.indexOf(row.item.parent));
  }

  moveTo(index) {
    const {rows} = this.outline;
    if (rows.length === 0) return;
    this.cursor = clamp(index, 0, rows.length - 1);
    this.page.select(rows[this.cursor].item);
    const top = this.cursor * ROW_HEIGHT;
    const offset = clamp(
      this.element.scrollTop * this.stretch,
      top + ROW_HEIGHT - this.viewHeight,
      top,
    );
    this.element.scrollTop = offset / this.stretch;
    this.draw();
  }

  get viewHeight() {
    return Math.max(
      ROW_HEIGHT,
      this.element.clientHeight - $('headings').offsetHeight - $('total').offsetHeight,
    );
  }

  get stretch() {
    const height = this.outline.rows.length * ROW_HEIGHT;
    return height > TALLEST_EXTENT
      ? (height - this.viewHeight) / (TALLEST_EXTENT - this.viewHeight)
      : 1;
  }

  update() {
    const {outline} = this;
    outline.update();
    this.cursor = outline.indexOf(this.page.selected);
    for (const {column, cell} of this.headings) {
      if (column !== outline.order?.column) cell.removeAttribute('aria-sort');
      else cell.setAttribute('aria-sort', outline.order.ascending ? 'ascending' : 'descending');
    }
    this.headings[1].button.textContent = outline.layout === 'programs' ? 'COUNT' : 'PID';
    this.element.setAttribute('aria-rowcount', outline.rows.length + 2);
    $('total').setAttribute('aria-rowindex', outline.rows.length + 2);
    $('extent').style.height = `${Math.min(outline.rows.length * ROW_HEIGHT, TALLEST_EXTENT)}px`;
    this.draw();
  }

  draw() {
    const {scrollTop} = this.element,
      offset = scrollTop * this.stretch;
    const first = Math.max(0, Math.floor(offset / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.ceil((offset + this.viewHeight) / ROW_HEIGHT) + SPARE_ROWS;
    $('rows').style.top = `${scrollTop - offset + first * ROW_HEIGHT}px`;
    fill(
      $('rows'),
      this.outline.rows.slice(first, end).map((row, i) => this.rowElement(row, first + i)),
    );
    if ($(`row-${this.cursor}`))
      this.element.setAttribute('aria-activedescendant', `row-${this.cursor}`);
    else this.element.removeAttribute('aria-activedescendant');
  }

  figures(cells) {
    return this.columns.map(column =>
      cellElement(this.page.run, 'div', cells[column.index], column, {role: 'gridcell'}),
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
      element(
        'div',
        {role: 'gridcell'},
        element('span.indent', {style: `width: ${Math.min(depth, DEEPEST_INDENT) * INDENT}px`}),
        depth > DEEPEST_INDENT ? element('span.dim', {title: 'Depth'}, `${depth}`) : null,
        element('span.twisty'),
        this.page.heat.swatch(cells),
        element('span.code', {title: item.label}, item.label),
        badges(item),
      ),
      element('div.dim', {role: 'gridcell'}, `${item.members?.length ?? item.pid ?? ''}`),
      this.figures(cells),
    );
  }
}
