/* The path is played a stretch at a time: the blocks from the target of one taken branch up to the
 * next branch that is taken. Each stage takes a group of stretches, so that most of the work can be
 * done in vectors. The plain stages define the meaning. */
#pragma once

#include "counters/sim/model/breakdown/fetcher.h"
#include "counters/sim/model/breakdown/predictor.h"

enum { GROUP_WORDS = 512, STRETCH_LANES = 8, STRETCH_ROOM = GROUP_WORDS + 2 * STRETCH_LANES };

/* What a stretch counts whether or not anything misses. */
enum stretch_sum { STRETCH_WORK, STRETCH_BRANCHES, STRETCH_PAUSES, STRETCH_LINES, STRETCH_SUMS };

/* Some of a group's stretches, by their indexes. */
struct stretch_list {
    size_t count;
    uint32_t indexes[STRETCH_ROOM];
};

struct stretch_group {
    size_t count;
    /* The offsets of blocks. `firsts` also has the one that follows the last stretch. */
    uint32_t firsts[STRETCH_ROOM], lasts[STRETCH_ROOM];
    uint32_t last_indexes[STRETCH_ROOM]; /* in the path */

    uint32_t starts[STRETCH_ROOM], ends[STRETCH_ROOM]; /* addresses; one more of `starts` */
    uint32_t kinds[STRETCH_ROOM];                      /* of the last block */
    uint32_t sums[STRETCH_SUMS][STRETCH_ROOM], totals[STRETCH_SUMS];
    struct stretch_list unfetched; /* those that may have a line that L1 lacks */
    struct stretch_list calls_and_returns;

    bool redirected[STRETCH_ROOM]; /* the predictor did not foresee that it would come next */
    uint32_t outcomes[STRETCH_ROOM];
    uint32_t keys[PREDICTOR_TABLES][STRETCH_ROOM];
    /* For each table, a hash of the taken branches before each stretch; for the first table, whose
     * keys have no history, of just the last one. The earlier groups' come first. */
    uint32_t histories[PREDICTOR_TABLES][HISTORY_REACH + STRETCH_ROOM];
};

static inline uint32_t offset_of_block(uint32_t word) {
    return word & -(uint32_t)sizeof(struct block);
}

static inline const struct block *block_of(const void *blocks, uint32_t word) {
    return (const struct block *)((const char *)blocks + offset_of_block(word));
}

static inline bool continues_stretch(uint32_t word, uint32_t next) {
    return (next & ~(uint32_t)PATH_ENDS_STRETCH) == word + sizeof(struct block);
}

/* A core issues a stretch in whole cycles, unless it has to wait for a chain of results. */
static inline void sum_stretch(const struct block *first, const struct block *last,
                               uint32_t sums[STRETCH_SUMS]) {
    uint32_t slots = last[1].before.slots_and_pauses - first->before.slots_and_pauses;
    uint32_t branches = last[1].before.branches_and_chain - first->before.branches_and_chain;
    uint32_t issue = (slots % SUM_OF_PAUSES + ISSUE_WIDTH - 1) / ISSUE_WIDTH;
    uint32_t chain = branches / SUM_OF_CHAIN;
    sums[STRETCH_WORK] = issue > chain ? issue : chain;
    sums[STRETCH_BRANCHES] = branches % SUM_OF_CHAIN;
    sums[STRETCH_PAUSES] = slots / SUM_OF_PAUSES;
    sums[STRETCH_LINES] = lines_between(first->address, last->address + last->size);
}

static inline uint32_t *histories_of(struct stretch_group *group, int table) {
    return group->histories[table] + HISTORY_REACH;
}

#define DECLARE_STRETCH_STAGES(isa)                                                                \
    /* Adds the stretches that end in the path's words from `at` up to `end`. It stops at a word   \
     * with PATH_CYCLES, and returns how far it got. */                                            \
    size_t isa##_find_stretches(struct stretch_group *, const uint64_t *path, size_t at,           \
                                size_t end);                                                       \
    /* Fills in from `starts` to the lists. `firsts` and `lasts` are padded with valid offsets. */ \
    void isa##_describe_stretches(struct stretch_group *, const void *blocks,                      \
                                  const struct fetcher *);                                         \
    /* Fills in the rest. */                                                                       \
    void isa##_hash_stretches(struct stretch_group *)

DECLARE_STRETCH_STAGES(plain);
#ifdef __x86_64__
DECLARE_STRETCH_STAGES(avx2);
#endif
