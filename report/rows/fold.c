#include "report/rows/fold.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

enum { USUAL_HEIGHT = 50, LEAST_HEIGHT = 30, LINES_AROUND_TREE = 10 };

size_t fold_longest_whole(const struct screen *screen) {
    return screen->height ? MAX(screen->height, LEAST_HEIGHT) : USUAL_HEIGHT;
}

size_t fold_budget(const struct screen *screen) {
    return fold_longest_whole(screen) - LINES_AROUND_TREE;
}

static int by_worth(const void *left, const void *right, void *nodes) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    double a_worth = ((struct fold_node *)nodes)[a].worth;
    double b_worth = ((struct fold_node *)nodes)[b].worth;
    if (a_worth != b_worth) return a_worth < b_worth ? 1 : -1;
    return (a > b) - (a < b);
}

/* The lines that keeping a node and its ancestors would add, "N others" lines included. `hidden` is
 * each node's number of children that are not kept. */
static size_t added_lines(const struct fold_node *nodes, const size_t *hidden, size_t index) {
    size_t lines = 0, gained_child = 0;
    for (; index != NO_PARENT && !nodes[index].kept; index = nodes[index].parent) {
        lines += nodes[index].lines + (hidden[index] > gained_child);
        gained_child = 1;
    }
    bool ends_a_sum = index != NO_PARENT && gained_child && hidden[index] == 1;
    return lines - ends_a_sum;
}

static void keep(struct fold_node *nodes, size_t *hidden, size_t index) {
    for (; index != NO_PARENT && !nodes[index].kept; index = nodes[index].parent) {
        nodes[index].kept = true;
        if (nodes[index].parent != NO_PARENT) hidden[nodes[index].parent]--;
    }
}

void fold_choose(struct fold_node *nodes, size_t count, size_t budget) {
    size_t *order = xcalloc(count, sizeof *order), *hidden = xcalloc(count, sizeof *hidden);
    size_t visible = 0, used = 0;
    for (size_t i = 0; i < count; i++) {
        assert(nodes[i].parent == NO_PARENT || nodes[i].parent < i);
        if (!nodes[i].lines) continue;
        order[visible++] = i;
        if (nodes[i].parent != NO_PARENT) hidden[nodes[i].parent]++;
    }
    qsort_r(order, visible, sizeof *order, by_worth, nodes);
    for (size_t i = 0; i < visible; i++) {
        size_t lines = added_lines(nodes, hidden, order[i]);
        if (i > 0 && used + lines > budget && nodes[order[i]].worth < FOLD_LARGE_SHARE) break;
        keep(nodes, hidden, order[i]);
        used += lines;
    }
    free(order);
    free(hidden);
}
