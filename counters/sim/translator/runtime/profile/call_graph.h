/* The edges that a thread has met, by the units at their two ends. Their counts are in the channel
 * (edges.h). The index to them is here, where only this process can write. */
#pragma once

#include "counters/sim/channel/edges.h"
#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

#define UNIT_ITSELF UINT32_MAX

/* An edge. Or, if `caller` is UNIT_ITSELF, what is known of the unit `callee`. */
struct link {
    uint32_t caller, callee; /* the positions of units; the caller is 0 for a task's first */
    struct link *next;       /* in its bucket */
    union {
        struct edge *edge;
        uint64_t address; /* of the unit, in the program */
    };
    union {
        struct link *unit;   /* the callee's own link */
        uint64_t open_calls; /* how often the unit is on the stack */
    };
};

enum {
    MAX_LINKS = MAX_EDGES,
    CALL_GRAPH_SIZE = MAX_LINKS * (sizeof(struct link) + sizeof(struct link *)),
};

/* Forgets every edge. `memory` has CALL_GRAPH_SIZE bytes. */
void call_graph_start(struct call_graph *graph, void *memory);

/* NULL if there is no room for it. */
struct link *call_graph_add(struct thread *thread, uint32_t caller, uint32_t callee);

static inline struct link **call_graph_bucket(const struct call_graph *graph, uint32_t caller,
                                              uint32_t callee) {
    return &graph->buckets[hash_bits((uint64_t)caller << 32 | callee, graph->bucket_bits)];
}

static inline struct link *call_graph_find(const struct call_graph *graph, uint32_t caller,
                                           uint32_t callee) {
    struct link *link = *call_graph_bucket(graph, caller, callee);
    while (link && (link->caller != caller || link->callee != callee)) link = link->next;
    return link;
}

#pragma GCC visibility pop
