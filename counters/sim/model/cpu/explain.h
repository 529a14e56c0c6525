/* The evidence that is gathered only for --data: set conflicts, and how much of a line is used. */
#pragma once

#include "counters/sim/model/batch.h"
#include "counters/sim/model/cache.h"

enum { L1_SHADOW_BITS = 11, L2_SHADOW_BITS = 14 };

/* A line of a fully associative FIFO cache, which holds it until enough others have come in. */
struct shadow_line {
    uint32_t key, arrival;
};

struct explainer {
    /* For each offset in a page, a line whose use is being measured. */
    uint32_t followed_lines[LINES_PER_PAGE];
    struct followed_line {
        uint64_t bytes;
        uint16_t site;
        uint16_t age, idle; /* in misses at its offset: since its fetch, and since its last use */
    } followed[LINES_PER_PAGE];
    uint32_t misses, into_cycle, arrivals[2];
    uint8_t bytes_used[TAG_SITES]; /* of the last followed line that each instruction fetched */
    struct shadow_line l1_shadow[1 << L1_SHADOW_BITS], l2_shadow[1 << L2_SHADOW_BITS];
};

/* Adds ACCESS_SET_CONFLICT to the batch's misses, and brings `bytes_used` up to date. */
void explain_batch(struct explainer *explainer, struct batch *batch,
                   const struct core_caches *caches);
