/* Which rows of a long tree keep a line of their own on a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "report/table/view.h"

/* A row with this part of the run is kept however long that makes the tree. */
#define FOLD_LARGE_SHARE 0.1

struct fold_node {
    size_t parent; /* a smaller index, or NO_PARENT */
    size_t lines;  /* that its row takes; 0 if the view hides it anyway */
    double worth;  /* the largest part that it has of anything, from 0 to 1 */
    bool kept;     /* the result */
};

/* The lines that a tree may take before it is folded, and those that it is then folded to. */
size_t fold_longest_whole(const struct screen *screen);
size_t fold_budget(const struct screen *screen);

/* Keeps the nodes of most worth, with their ancestors, while they fit in `budget` lines. Each kept
 * node with children that are not kept takes one more line, for their sum. */
void fold_choose(struct fold_node *nodes, size_t count, size_t budget);
