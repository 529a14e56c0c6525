/* Puts the parts of a run's page together, and keeps them showing the same selection, search and
 * span of time. */

/* Rows to leave in sight around one that a link or the timeline selects. */
const REVEAL_MARGIN = 2;

class Page {
  constructor(run) {
    this.run = run;
    this.selected = null;
    this.allFigures = false; /* whether the details have the rarer figures too */
    this.listScope = 'row'; /* whose functions and data they have: 'row', 'program' or 'run' */
    this.withCallees = false;
    this.axis = new Axis(run, () => this.drawPictures());
    followTheme(() => this.recolour());
    showHeader(this);
    const hasProcesses = run.processes.length > 0;
    for (const id of ['processes', 'timeline', 'details']) $(id).hidden = !hasProcesses;
    $('main').classList.toggle('no-processes', !hasProcesses);
    $('intervals').hidden = Charts.columns(run).length === 0;
    if (!$('intervals').hidden) this.charts = new Charts(this);
    this.showCpus();
    showCriticalPath(this);
    if (hasProcesses) this.showProcesses();
  }

  showCpus() {
    const {run} = this;
    $('cpus').hidden =
      run.cpus.length === 0 && (run.processes.length > 0 || run.intervals.length > 0);
    if ($('cpus').hidden) return;
    fill($('cpus'), [
      element('h2', {}, 'CPUs'),
      partTable(run, [''], run.countColumns, [...run.cpus, {label: 'total', own: run.countTotal}]),
    ]);
  }

  showProcesses() {
    const {run} = this;
    const regions = new Set(run.processes.flatMap(({regions = []}) => regions.map(r => r.label)));
    $('main').style.setProperty('--most-rows', Math.max(run.processes.length, regions.size) + 1);
    this.colourable = run.columns.filter(column => !['share', 'vs-parent'].includes(column.kind));
    fill(
      $('colour'),
      this.colourable.map(column => element('option', {}, heatTitle(column))),
    );
    $('colour').selectedIndex = this.colourable.indexOf(defaultHeatColumn(run));
    $('colour').onchange = () => this.recolour();
    $('failure-key').hidden = !run.failures.some(process => !process.crashed);
    $('window-key').hidden = !run.windows;
    $('crash-key').hidden = !run.failures.some(process => process.crashed);
    if (regions.size === 0) $('by-region').remove();
    this.chooseHeat();
    this.outline = new Outline(run);
    this.timeline = new Timeline(this);
    this.grid = new Grid(this);
    if (run.calls) this.flame = new RunFlame(this);
    this.listenToControls();
    this.grid.layOut();
    this.reveal(run.leader ?? run.processes[0]);
  }

  chooseHeat() {
    this.heat = new Heat(this.colourable[$('colour').selectedIndex], this.run.processes);
    fill($('legend'), this.heat.legend());
  }

  recolour() {
    if (this.heat) this.chooseHeat();
    this.grid?.draw();
    this.flame?.graph.drawSoon();
    this.curve?.draw();
    this.drawPictures();
  }

  listenToControls() {
    const {outline, grid} = this;
    $('layout').onchange = $('subtree').onchange = $('more').onchange = () => this.applyControls();
    $('search').oninput = () => this.search($('search').value);
    $('collapse').onclick = () => {
      outline.collapseAll();
      grid.update();
    };
    $('expand').onclick = () => {
      outline.collapsed.clear();
      grid.update();
    };
    bindKeys($('search'), {
      Enter: () => this.goToFirstMatch(),
      ArrowDown: () => this.goToFirstMatch(),
      Escape: () => this.search(''),
    });
    document.addEventListener('keydown', event => {
      if (event.key !== '/' || event.target.type === 'search' || event.ctrlKey || event.metaKey)
        return;
      event.preventDefault();
      $('search').focus();
      $('search').select();
    });
  }

  applyControls() {
    const {outline} = this;
    if (outline.layout !== $('layout').value) outline.pinned = null;
    outline.layout = $('layout').value;
    outline.withDescendants = $('subtree').checked;
    $('subtree').disabled = outline.isGrouped;
    $('collapse').disabled = $('expand').disabled = outline.layout !== 'tree';
    this.grid.layOut();
    this.updateRows();
    this.showSelection();
    this.grid.scrollToCursor(REVEAL_MARGIN);
  }

  /* Makes the rows anew, and keeps the selection on one of them where it can. */
  updateRows() {
    this.outline.update();
    this.select(this.outline.successor(this.selected));
    this.grid.refresh();
  }

  search(query) {
    if ($('search').value !== query) $('search').value = query;
    this.outline.search(query);
    const {found} = this.outline;
    $('matches').value = found ? plural(found.size, 'match', 'matches') : '';
    $('grid').scrollTop = 0;
    this.updateRows();
    this.timeline.drawSoon();
    if (!found) this.grid.scrollToCursor(REVEAL_MARGIN);
  }

  /* Without a match, the focus stays where it is. */
  goToFirstMatch() {
    const first = this.outline.rows.findIndex(row => this.outline.matches(row.item));
    if (first < 0) return;
    this.grid.moveTo(first);
    $('grid').focus();
  }

  showMatches(query) {
    this.search(query);
    this.goToFirstMatch();
  }

  select(item) {
    if (item === this.selected) return;
    this.selected = item;
    this.showSelection();
  }

  showSelection() {
    showDetails(this, this.selected);
    this.timeline.follow();
    this.charts?.followSelection();
    this.flame?.followSelection();
  }

  /* Selects a process and scrolls the table to it. The search and the layout stay. */
  reveal(process) {
    this.outline.pin(process);
    this.select(process);
    this.grid.update();
    this.grid.scrollToCursor(REVEAL_MARGIN);
  }

  /* The same for a link, which may be far from the table, and which the new details may replace. */
  goTo(process) {
    this.reveal(process);
    $('grid').focus();
  }

  goToCrash(process) {
    this.reveal(process);
    if (process.crash) focusOn(document.querySelector('#details .crash'));
    else $('grid').focus();
  }

  /* A function that brings back the selection and the table as they are now. */
  selectionUndo() {
    const {outline, selected} = this,
      {pinned} = outline,
      {scrollTop} = $('grid'),
      collapsed = new Set(outline.collapsed);
    return () => {
      Object.assign(outline, {pinned, collapsed});
      this.select(selected);
      this.grid.update();
      $('grid').scrollTop = scrollTop;
    };
  }

  drawPictures() {
    this.timeline?.drawSoon();
    this.charts?.draw();
  }
}

new Page(readRun($('data').textContent));
