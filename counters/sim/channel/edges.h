/* A task's call graph, with counts. It lies in the channel, so papitree can read it at any time,
 * also after the task has been killed. Edges are only ever appended. They fill a chain of rings
 * that the task claims, in which no message is ever sent. */
#pragma once

#include "counters/sim/channel/channel.h"

/* All that happened in one function while another had called it, or had jumped to it.
 *
 * A total is kept by subtracting the task's count plus 1 when the function is entered, and adding
 * the same when it is left. So a word is negative exactly while its call is open. Only the
 * outermost call of a recursive function does that. */
struct edge {
    uint64_t caller, callee; /* addresses of code; the caller is 0 for a task's first function */
    uint64_t calls, jumps;
    uint64_t words[]; /* edge_width own counts, by enum sim_count, and then as many totals */
};

enum {
    EDGE_VECTOR_WORDS = 4,
    DATA_EDGE_WIDTH = (SIM_CYCLES + EDGE_VECTOR_WORDS - 1) & -EDGE_VECTOR_WORDS,
    MAX_EDGES = 1 << 18,
};

_Static_assert(MODEL_CUT_WORDS % EDGE_VECTOR_WORDS == 0, "a cut is a whole number of vectors");

static inline size_t edge_width(bool breakdown) {
    return breakdown ? MODEL_CUT_WORDS : DATA_EDGE_WIDTH;
}

static inline size_t edge_size(size_t width) {
    return sizeof(struct edge) + 2 * width * sizeof(uint64_t);
}

static inline size_t edges_per_ring(const struct channel *channel, size_t width) {
    return channel->ring_size / edge_size(width);
}

static inline struct edge *edge_in_ring(const struct channel *channel, uint32_t ring, size_t index,
                                        size_t width) {
    return (struct edge *)(channel->ring_bytes + (size_t)ring * channel->ring_size +
                           index * edge_size(width));
}
