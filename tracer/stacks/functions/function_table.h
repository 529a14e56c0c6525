/* A process's counts by function and caller, and how they become its `functions` in the record. */
#pragma once

#include "base/hash_table.h"
#include "report/figures/function_sums.h"
#include "tracer/stacks/names/code.h"

#define NO_CALLER UINT32_MAX

/* Places, each of a function's start where that is known. */
struct edge_ends {
    uint32_t caller, callee;
};

struct function_edge {
    struct edge_ends ends;
    /* How far into the function it leads; or the address, if the function's start is unknown. */
    uint64_t entry;
    bool has_more_entries;
    struct edge_counts counts;
    UT_hash_handle hh;
};

/* Zeroed, it is empty. */
struct function_table {
    struct function_edge *edges;
    unsigned flaws;            /* enum edge_flaw */
    uint64_t sums[SIM_COUNTS]; /* of the own counts */
    struct function_floors
        floors[SIM_COUNTS]; /* a function is kept if it reaches one that is not 0 */
};

/* Finds an edge, or adds it. It stays in place until the table is shrunk or cleared. */
struct function_edge *function_table_edge(struct function_table *table, struct edge_ends ends,
                                          uint64_t entry);
void function_table_add(struct function_table *table, struct function_edge *edge,
                        const struct edge_counts *growth);

/* A build runs thousands of processes, each with thousands of functions. So those that are slight
 * beside both the process and the run's counts so far are summed as one. */
void function_table_set_floor(struct function_table *table, const struct run *run,
                              const uint64_t run_counts[SIM_COUNTS]);
/* Does that now, to save memory. */
void function_table_shrink(struct function_table *table, struct code *code);

/* code_name_places must have been called. */
void function_table_publish(const struct function_table *table, struct code *code, struct run *run,
                            struct process *process);

void function_table_clear(struct function_table *table);
