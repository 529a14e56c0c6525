#include "tracer/stacks/functions/task_edges.h"

#include <assert.h>
#include <string.h>

struct task_edge {
    struct function_edge *edge;
    struct edge_counts last;
};

/* The place of the function around an address. Sets `entry` as struct function_edge has it. */
static uint32_t function_at(const struct address_space *space, uint64_t address, uint64_t *entry) {
    uint64_t start = address_space_function(space, address);
    *entry = address - start;
    if (start) address = start;
    struct code_range *range = address_space_find(space, address);
    return range ? address_space_place(space, range, address)
                 : code_label(space->code, "[unknown]");
}

void task_edges_add(struct task_edges *edges, size_t number, struct function_table *table,
                    const struct address_space *space, uint64_t caller, uint64_t callee) {
    if (number == 0) task_edges_clear(edges);
    assert(number == edges->count);
    uint64_t entry;
    struct edge_ends ends = {.caller = caller ? function_at(space, caller, &entry) : NO_CALLER};
    ends.callee = function_at(space, callee, &entry);
    *APPEND(edges->items, edges->count) =
        (struct task_edge){.edge = function_table_edge(table, ends, entry)};
}

/* The model charges the parts to each function, but not their sum. */
static void sum_cycles(uint64_t *counts) {
    counts[SIM_CYCLES] = counts[SIM_WORK_COST] + counts[SIM_MISS_COST] + counts[SIM_BRANCH_COST] +
                         counts[SIM_CODE_COST] + counts[SIM_KERNEL_COST];
}

struct function_edge *task_edges_update(struct task_edges *edges, size_t number,
                                        const struct edge_counts *counts,
                                        struct edge_counts *growth) {
    struct edge_counts *last = &edges->items[number].last;
    if (memcmp(last, counts, sizeof *last) == 0) return NULL;
    growth->calls = counts->calls - last->calls;
    growth->jumps = counts->jumps - last->jumps;
    for (size_t i = 0; i < SIM_COUNTS; i++) {
        growth->own[i] = counts->own[i] - last->own[i];
        growth->total[i] = counts->total[i] - last->total[i];
    }
    sum_cycles(growth->own);
    sum_cycles(growth->total);
    *last = *counts;
    return edges->items[number].edge;
}

void task_edges_clear(struct task_edges *edges) {
    free(edges->items);
    *edges = (struct task_edges){0};
}
