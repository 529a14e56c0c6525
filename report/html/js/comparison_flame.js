/* The differential flame graph: both runs' stacks in one tree, coloured by what changed. */

const FLAME_WIDTHS = ['Widths of both runs', 'Widths of the new run', 'Widths of the old run'];

/* `calls.changes` has [old events, new events, change in words, tone] for each node, with its
 * callees. Only a change beyond noise has a tone. */
function differencePlot(calls, widthsOf) {
  const sides = [0, 1].map(side => Float64Array.from(calls.changes, change => change[side]));
  const [older, newer] = sides;
  const widths = [older.map((events, node) => events + newer[node]), newer, older][widthsOf];
  const amount = events => quantityText(calls, events);
  return {
    widths,
    absence: 'That run has no samples.',
    colour(node) {
      const tone = calls.changes[node][3];
      if (!tone) return isDark() ? '#333a47' : '#e3e6eb';
      const part = Math.abs(newer[node] - older[node]) / Math.max(newer[node], older[node]);
      const lightness = isDark() ? 24 + 14 * part : 88 - 18 * part;
      return `hsl(${tone === 'worse' ? 2 : 208} ${isDark() ? 60 : 85}% ${lightness}%)`;
    },
    describe(node) {
      const [before, after, change, tone] = calls.changes[node];
      const remark = tone || before === after ? '' : ', within noise';
      const figures = `${amount(before)}, then ${amount(after)} (${change}${remark})`;
      return `${calls.noun} with callees, as estimated from samples: ${figures}`;
    },
    summary: nodes => sides.map(events => amount(sumOver(nodes, events))).join(', then '),
  };
}

function showDifferenceGraph(calls) {
  const graph = new FlameGraph(new CallTree(calls));
  fill(
    $('flame-scope'),
    FLAME_WIDTHS.map(text => element('option', {}, text)),
  );
  $('flame-scope').after(
    element(
      'span.dim',
      {},
      element('span.worse', {}, 'Red'),
      ' grew, ',
      element('span.better', {}, 'blue'),
      ' shrank, grey is within noise',
    ),
  );
  const plot = () => graph.show(differencePlot(calls, $('flame-scope').selectedIndex));
  $('flame-scope').onchange = plot;
  plot();
  return graph;
}
