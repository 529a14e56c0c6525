/* What the simulator learns with --working-set: a task's misses of L1, by the size of the smallest
 * fully associative LRU cache that would have held their lines. */
#pragma once

#include <stdint.h>

/* The sizes are 64, 80, 96, 112 and 128 KiB, and so on, four to each doubling, up to 1 GiB. */
enum { REUSE_SIZES = 57, REUSE_LEAST_SIZE = 64 << 10 };

static inline uint64_t reuse_size(unsigned index) {
    return (uint64_t)REUSE_LEAST_SIZE / 4 * (4 + index % 4) << index / 4;
}

/* What follows if some accesses miss. Each figure is scaled up from a sample of the lines. */
struct reuse_counts {
    uint64_t misses;  /* as l2-misses and llc-misses count them */
    uint64_t lines;   /* that enter the cache: also those fetched ahead, or written by the kernel */
    uint64_t l2_cost; /* the cycles that they add to miss-cost by missing L2 */
    uint64_t llc_cost; /* and those that they add to that by also missing the LLC */
};

static inline void reuse_counts_add(struct reuse_counts *sum, struct reuse_counts part) {
    sum->misses += part.misses;
    sum->lines += part.lines;
    sum->l2_cost += part.l2_cost;
    sum->llc_cost += part.llc_cost;
}

/* Bucket N needs more than size N - 1, and no more than size N. The last one has what no size
 * holds, such as the first use of a line. No figure ever falls. */
struct reuse_histogram {
    struct reuse_counts buckets[REUSE_SIZES + 1];
};
