/* The cpu model's constants, which are those of a common server core and the same on every machine.
 * docs/model.md gives the formula. */
#pragma once

#include "base/sim_counts.h"

/* Latencies, in cycles: what an access waits, beyond a hit, when nothing overlaps it. */
enum {
    LATENCY_L2 = 10,
    LATENCY_LLC = 50,
    LATENCY_MEMORY = SIM_MEMORY_LATENCY,
    LATENCY_OTHER_CORE = 80,
    LATENCY_SECOND_TLB = 7,
    LATENCY_PAGE_WALK = 40,
};

/* Throughputs, in cycles for each access or line: what it costs when its latency is hidden. */
enum {
    COST_HIT = 1,
    COST_CHAINED_HIT = 4,
    TRANSFER_L2 = 2,
    TRANSFER_LLC = 8,
    TRANSFER_MEMORY = 16,
    TRANSFER_SECOND_TLB = 1,
};

/* For the breakdown, in cycles. */
enum {
    COST_MISPREDICTION = 20, /* to resolve the branch, and then to fill the pipeline again */
    COST_UNKNOWN_BRANCH = 6, /* a direct one, which only the decoder finds */
    COST_FAULT = 2500,       /* to allocate, zero, map and later free a page */
    COST_SHARED_FAULT = 400,
};

enum {
    OVERLAP_WINDOW = 128, /* instructions that a core runs ahead of a miss */
    PARALLEL_MISSES = 8,
    PARALLEL_WALKS = 2,
    PARALLEL_FETCHES = 2,  /* of code, along the predicted path */
    PREFETCH_REACH = 2048, /* bytes that a prefetcher runs ahead of the program */
    MOST_COST = COST_CHAINED_HIT + LATENCY_MEMORY + LATENCY_SECOND_TLB + LATENCY_PAGE_WALK,
};
