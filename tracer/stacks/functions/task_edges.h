/* One task's edges, as its counter numbers them: where each belongs in the process's table, and
 * its counts at the last reading. */
#pragma once

#include "tracer/stacks/functions/function_table.h"
#include "tracer/stacks/unwind/address_space.h"

/* Zeroed, it is empty. */
struct task_edges {
    struct task_edge *items;
    size_t count;
};

/* A new counter starts again from the number 0. */
void task_edges_add(struct task_edges *edges, size_t number, struct function_table *table,
                    const struct address_space *space, uint64_t caller, uint64_t callee);

/* Takes a reading, and returns the edge that has grown; or NULL if nothing has changed. A reading
 * of a running task can be a little too high, so the next growth may be negative, modulo 2^64. */
struct function_edge *task_edges_update(struct task_edges *edges, size_t number,
                                        const struct edge_counts *counts,
                                        struct edge_counts *growth);

void task_edges_clear(struct task_edges *edges);
