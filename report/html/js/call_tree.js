/* The tree that call_tree.c wrote. A node is its place in preorder, so the root is 0, a parent
 * comes before its children, and a subtree is a range. Nothing here recurses. */

class CallTree {
  /* `nodes` has a depth and the number of a name for each. */
  constructor({names, nodes}) {
    this.names = names;
    this.size = nodes.length / 2;
    this.depths = Uint32Array.from({length: this.size}, (_, node) => nodes[2 * node]);
    this.nameNumbers = Uint32Array.from({length: this.size}, (_, node) => nodes[2 * node + 1]);
    this.parents = new Uint32Array(this.size);
    const trail = [0];
    for (let node = 1; node < this.size; node++) {
      trail[this.depths[node]] = node;
      this.parents[node] = trail[this.depths[node] - 1];
    }
    this.subtreeSizes = this.withCallees(new Uint32Array(this.size).fill(1));
  }

  name(node) {
    return node === 0 ? 'all' : this.names[this.nameNumbers[node]];
  }

  /* A copy of a figure for each node, with those of its descendants added. */
  withCallees(own) {
    const sums = own.slice();
    for (let node = this.size - 1; node > 0; node--) sums[this.parents[node]] += sums[node];
    return sums;
  }

  /* The children that have a width, the widest first. */
  children(node, widths) {
    const found = [],
      end = node + this.subtreeSizes[node];
    for (let child = node + 1; child < end; child += this.subtreeSizes[child])
      if (widths[child] > 0) found.push(child);
    return found.sort((a, b) => widths[b] - widths[a]);
  }

  /* The nodes that have a width and whose names contain the text, in any letter case, or equal it
   * if it is in quotes. `outermost` are those with no match above them, the widest first: their sum
   * counts no sample twice. */
  search(text, widths) {
    this.lowerNames ??= this.names.map(name => name.toLowerCase());
    const [, whole] = text.match(/^["\u201c](.*)["\u201d]$/) ?? [],
      part = text.toLowerCase().replace(/^["\u201c]/, '');
    const nameMatches = whole
      ? this.names.map(name => name === whole)
      : this.lowerNames.map(name => name.includes(part));
    const matches = new Uint32Array(this.size),
      outermost = [];
    for (let node = 1, covered = 0; node < this.size; node++) {
      if (!nameMatches[this.nameNumbers[node]] || widths[node] === 0) continue;
      matches[node] = 1;
      if (node < covered) continue;
      outermost.push(node);
      covered = node + this.subtreeSizes[node];
    }
    outermost.sort((a, b) => widths[b] - widths[a]);
    return {matches, matchesBelow: this.withCallees(matches), outermost};
  }
}

const sumOver = (nodes, figures) => nodes.reduce((sum, node) => sum + figures[node], 0);
