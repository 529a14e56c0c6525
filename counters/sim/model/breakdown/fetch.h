/* The caches and TLBs through which instructions are fetched. Lines are listed, and then looked up
 * one level at a time, as those of data are. */
#pragma once

#include "counters/sim/model/batch.h"

enum { L1I_SETS = 64, FETCH_GROUP = 256 };

struct fetcher {
    struct cache l1, l2, first_tlb, second_tlb;
    enum model_vectors vectors;
    uint32_t latest[L1I_SETS]; /* the most recently used line of each set of L1 */
    size_t count;
    uint32_t lines[FETCH_GROUP + LIST_PADDING];
    bool sequential[FETCH_GROUP];  /* no branch led to it, so it is fetched ahead */
    uint32_t *counts[FETCH_GROUP]; /* those that each line's misses are added to */
};

/* The size of the tags. */
size_t fetcher_size(const struct model_config *config);
void fetcher_init(struct fetcher *fetcher, char *tags, const struct model_config *config);

/* Looks up the lines that have been listed, and empties the list. */
void fetcher_play(struct fetcher *fetcher);

/* Lists the lines of some straight code, but for those that are sure to hit and change nothing. */
static inline void fetch(struct fetcher *fetcher, uint32_t start, uint32_t size, uint32_t *counts) {
    const uint32_t valid = 1U << 31; /* an empty way's tag is 0 */
    uint32_t first = start / SIM_LINE | valid;
    uint32_t end = first + (start % SIM_LINE + size + SIM_LINE - 1) / SIM_LINE;
    counts[SIM_L1I_ACCESSES] += end - first;
    size_t count = fetcher->count;
    for (uint32_t line = first; line < end; line++) {
        fetcher->lines[count] = line;
        fetcher->sequential[count] = line != first;
        fetcher->counts[count] = counts;
        count += fetcher->latest[line % L1I_SETS] != line;
        fetcher->latest[line % L1I_SETS] = line;
        if (count < FETCH_GROUP) continue;
        fetcher->count = count;
        fetcher_play(fetcher);
        count = 0;
    }
    fetcher->count = count;
}
