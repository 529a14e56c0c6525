/* A run's flame graph: of the selected row, of its program or of the whole run. */

/* A function has one colour wherever it is. The colour means nothing else. */
function functionColour(tree, node) {
  const shade = (tree.nameNumbers[node] * 0.618) % 1;
  const saturation = tree.depths[node] < 2 ? 0 : isDark() ? 35 : 65;
  return `hsl(${165 + 70 * shade} ${saturation}% ${isDark() ? 27 : 83}%)`;
}

/* `leaves` has four numbers for each process's samples in each node: the node, the process's id,
 * the samples and the events that they stand for. */
function samplesPlot(run, tree, processes) {
  const {leaves} = run.calls,
    included = new Uint8Array(run.processes.length);
  for (const {id} of processes) included[id] = 1;
  const [ownSamples, own] = [new Float64Array(tree.size), new Float64Array(tree.size)];
  for (let i = 0; i < leaves.length; i += 4) {
    if (!included[leaves[i + 1]]) continue;
    ownSamples[leaves[i]] += leaves[i + 2];
    own[leaves[i]] += leaves[i + 3];
  }
  const [samples, widths] = [ownSamples, own].map(figures => tree.withCallees(figures));
  const share = events => percentText(events / widths[0]);
  const lost = processes.reduce((sum, process) => sum + (process.profile?.lost ?? 0), 0);
  return {
    widths,
    colour: node => functionColour(tree, node),
    describe: node =>
      [
        `${share(widths[node])} of the sampled ${run.sampledEvent}`,
        tree.depths[node] > 1 && `${share(own[node])} without its callees`,
        plural(samples[node], 'sample', 'samples'),
        node === 0 && lost > 0 && `${everyDigit(lost)} more lost`,
      ]
        .filter(Boolean)
        .join(', '),
    summary: nodes =>
      `${share(sumOver(nodes, widths))} in ${plural(nodes.length, 'frame', 'frames')}`,
  };
}

class RunFlame {
  constructor(page) {
    this.page = page;
    this.graph = new FlameGraph(new CallTree(page.run.calls));
    fill(
      $('flame-scope'),
      ['row', 'program', 'run'].map(value => element('option', {value})),
    );
    $('flame-scope').onchange = () => this.plot();
  }

  get program() {
    return leadingProcess(this.page.run, this.page.selected).program;
  }

  followSelection() {
    const {outline, selected} = this.page,
      [row, program, run] = $('flame-scope').options;
    const family = outline.sumsSubtrees && selected.children ? ', with descendants' : '';
    row.text = `Selected row: ${selected.label}${family}`;
    program.text = `Program: ${this.program ?? 'none'}`;
    run.text = 'Whole run';
    if (!run.selected) this.plot();
  }

  plot() {
    const {run, outline, selected} = this.page,
      {program} = this,
      scope = $('flame-scope').value;
    const processes =
      scope === 'row'
        ? outline.processesOf(selected)
        : run.processes.filter(process => scope === 'run' || process.program === program);
    this.graph.show({
      ...samplesPlot(run, this.graph.tree, processes),
      absence:
        scope === 'row' && selected.isRegion ? NO_SAMPLES_BY_REGION : 'No samples fell here.',
    });
  }

  visit(scope, name) {
    $('flame-scope').value = scope;
    this.plot();
    this.graph.visit(name);
  }
}
