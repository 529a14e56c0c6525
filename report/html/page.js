/* Puts the parts together, and keeps them showing the same selection, search and stretch of time. */

class Page {
  constructor(run) {
    for (const columns of [run.columns, run.countColumns])
      columns.forEach((column, i) => {
        column.index = i;
      });
    this.run = run;
    this.selected = null;
    this.axis = new Axis(run.elapsed, () => this.drawPictures());
    this.followTheme();
    this.showSummary();
    const hasProcesses = run.processes.length > 0;
    const hasIntervals = run.intervals.length > 0 && run.countColumns.length > 0;
    for (const id of ['left', 'timeline', 'details']) $(id).hidden = !hasProcesses;
    $('intervals').hidden = !hasIntervals;
    this.showCpus();
    if (hasIntervals || run.cpus.length > 0) $('left').append($('details'));
    if (hasIntervals) this.charts = new Charts(this);
    if (hasProcesses) this.showProcesses();
  }

  showSummary() {
    const {run} = this;
    document.title = `${run.command} \u2013 papitree`;
    $('command').textContent = $('command').title = run.command;
    fill($('facts'), [
      element('span', {}, run.facts),
      element(run.simulated ? 'span.badge' : 'span', {}, run.method.trim()),
    ]);
    fill(
      $('totals'),
      run.countColumns.map(column =>
        element(
          'div',
          {},
          element('dt', {}, column.heading),
          cellElement(run, 'dd', run.countTotal[column.index], column),
        ),
      ),
    );
    fill(
      $('notes'),
      run.notes
        .split('\n')
        .filter(Boolean)
        .map(note => element('li', {}, note)),
    );
    $('notes').hidden = !$('notes').hasChildNodes();
    const {version, host, cpu, kernel, date} = run.machine;
    $('machine').textContent = [`papitree ${version ?? ''}`, host, cpu, kernel, date]
      .filter(Boolean)
      .join(' \u00b7 ');
  }

  showCpus() {
    const {run} = this;
    $('cpus').hidden =
      run.cpus.length === 0 && (run.processes.length > 0 || run.intervals.length > 0);
    if ($('cpus').hidden) return;
    fill($('cpus'), [
      element('h2', {}, 'CPUs'),
      countTable(run, '', [...run.cpus, {label: 'total', own: run.countTotal}]),
    ]);
  }

  showProcesses() {
    const {run} = this;
    const colourable = (this.colourable = run.columns.filter(
      column => !['share', 'vs-parent'].includes(column.kind),
    ));
    fill(
      $('colour'),
      colourable.map(column => element('option', {}, heatTitle(column))),
    );
    const rate = colourable.findIndex(column => ['hit', 'miss'].includes(column.kind));
    $('colour').selectedIndex = rate >= 0 ? rate : colourable.findIndex(column => column.leads);
    this.chooseHeat();
    this.outline = new Outline(run);
    this.timeline = new Timeline(this);
    this.grid = new Grid(this);
    $('colour').onchange = () => this.recolour();
    $('more').parentElement.hidden = run.columns.every(column => column.usual);
    this.listenToControls();
    this.applyControls();
    this.grid.moveTo(0);
  }

  chooseHeat() {
    this.heat = new Heat(this.colourable[$('colour').selectedIndex], this.run.processes);
    fill($('legend'), this.heat.legend());
  }

  recolour() {
    if (this.heat) this.chooseHeat();
    this.grid?.draw();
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
    const toFirstMatch = () => {
      $('grid').focus();
      grid.moveTo(outline.rows.findIndex(row => outline.matches(row.item)));
    };
    bindKeys($('search'), {
      Enter: toFirstMatch,
      ArrowDown: toFirstMatch,
      Escape: () => this.search(''),
    });
    document.addEventListener('keydown', event => {
      if (event.key !== '/' || event.target === $('search') || event.ctrlKey || event.metaKey)
        return;
      event.preventDefault();
      $('search').focus();
      $('search').select();
    });
  }

  applyControls() {
    const layout = (this.outline.layout = $('layout').value);
    this.outline.withDescendants = $('subtree').checked;
    $('subtree').disabled = layout === 'programs';
    $('collapse').disabled = $('expand').disabled = layout !== 'tree';
    this.grid.setColumns(this.run.columns.filter(column => column.usual || $('more').checked));
    this.grid.update();
  }

  search(query) {
    if ($('search').value !== query) $('search').value = query;
    this.outline.search(query);
    const {found} = this.outline;
    $('matches').value = found ? plural(found.size, 'match', 'matches') : '';
    $('grid').scrollTop = 0;
    this.grid.update();
    this.timeline.drawSoon();
    if (!found && this.grid.cursor >= 0) this.grid.moveTo(this.grid.cursor);
  }

  select(item) {
    if (item === this.selected) return;
    this.selected = item;
    showDetails(this, item);
    this.timeline.drawMarks();
    if ($('series').selectedIndex > 0) this.charts.draw();
  }

  /* Selects a process, undoing whatever hides its row. */
  reveal(process) {
    if ($('layout').value === 'programs') $('layout').value = 'tree';
    if (!this.outline.matches(process)) this.search('');
    this.outline.expandTo(process);
    this.applyControls();
    this.grid.moveTo(this.outline.indexOf(process));
    $('grid').focus({preventScroll: true});
  }

  drawPictures() {
    this.timeline?.drawSoon();
    this.charts?.draw();
  }

  followTheme() {
    const system = matchMedia('(prefers-color-scheme: dark)'),
      {classList} = document.documentElement;
    const setDark = dark => {
      classList.toggle('dark', dark);
      this.recolour();
    };
    system.onchange = () => setDark(system.matches);
    $('theme').onclick = () => setDark(!isDark());
    classList.toggle('dark', system.matches);
  }
}

const {run: summary, ...lists} = JSON.parse($('run').textContent);
new Page({...summary, ...lists});
