/* The caches and TLBs through which instructions are fetched. L1 replaces its lines in the order in
 * which they came, so a hit changes nothing, and a bitmap can answer for a whole stretch. The lines
 * that miss it are listed, and then looked up one level at a time, as those of data are. */
#pragma once

#include "counters/sim/model/batch.h"
#include "counters/sim/model/cache.h"

enum {
    L1I_SETS = 64,
    L1I_WAYS = 8,
    FETCH_GROUP = 256,
    CODE_LINES = 1 << 24, /* addresses that are 1 GiB apart count as the same */
    LINES_PER_BYTE = 8,
    LINES_AT_ONCE = 32 - (LINES_PER_BYTE - 1), /* in a word of the bitmap, from any line on */
};

struct fetcher {
    struct cache l2, first_tlb, second_tlb;
    enum model_vectors vectors;
    uint8_t *present; /* a bit for each line that is in L1 */
    uint8_t oldest[L1I_SETS];
    uint32_t l1[L1I_SETS][L1I_WAYS]; /* CODE_LINES + the line; 0 in an empty way */
    /* The lines that have missed L1, in the same form. */
    size_t count;
    uint32_t lines[FETCH_GROUP];
    uint8_t leads[FETCH_GROUP];    /* enum fetch_lead */
    uint32_t *counts[FETCH_GROUP]; /* those that each line's misses are added to */
};

static inline uint32_t code_line(uint32_t address) {
    return address / SIM_LINE % CODE_LINES;
}

static inline uint32_t lines_between(uint32_t start, uint32_t end) {
    return (end - (start & -SIM_LINE) + SIM_LINE - 1) / SIM_LINE;
}

/* A word of the bitmap, from any byte on. */
static inline uint32_t presence_at(const struct fetcher *fetcher, size_t byte) {
    uint32_t word;
    __builtin_memcpy(&word, fetcher->present + byte, sizeof word);
    return word;
}

/* A bit for each line that L1 lacks, of up to LINES_AT_ONCE. */
static inline uint32_t absent_lines(const struct fetcher *fetcher, uint32_t first, uint32_t count) {
    return ~(presence_at(fetcher, first / LINES_PER_BYTE) >> first % LINES_PER_BYTE) &
           ((1U << count) - 1);
}
