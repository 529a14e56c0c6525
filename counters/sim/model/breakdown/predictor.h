/* The branch predictor. Like a CPU's front end, it is asked once for each address that a taken
 * branch leads to, and says which branch will be taken next and, if that is indirect, where to.
 * The answer comes from tagged tables that are indexed by ever longer histories of taken branches,
 * as in TAGE. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PREDICTOR_TABLES = 4, PREDICTOR_INDEX_BITS = 13, RETURN_STACK_DEPTH = 32 };

/* An entry is a tag, an outcome and a confidence, from its top down. An outcome is a hash of the
 * target, above the number of blocks that are run through before the one that is left. */
enum {
    MOST_CONFIDENCE = 3,
    OUTCOME_SHIFT = 2,
    OUTCOME_BLOCKS = 1 << 8,
    OUTCOME_TARGET_BITS = 10,
    OUTCOMES = OUTCOME_BLOCKS << OUTCOME_TARGET_BITS,
    ENTRY_TAG = -(OUTCOMES << OUTCOME_SHIFT),
    NO_OUTCOME = OUTCOMES, /* no table knows the address */
};

/* Each taken branch shifts a history by so many of its 64 bits, so that it holds the last 4, 13 or
 * 64. The first table has no history, and is the branch target buffer. */
struct histories {
    uint64_t of_table[PREDICTOR_TABLES];
};

struct predictor {
    struct histories histories;
    uint32_t return_depth, returns[RETURN_STACK_DEPTH];
    uint32_t entries[PREDICTOR_TABLES][1 << PREDICTOR_INDEX_BITS];
};

static inline uint32_t address_hash(uint32_t address) {
    return address * 0x9e3779b1;
}

static inline uint32_t outcome_of_target(uint32_t target) {
    return (address_hash(target) >> (32 - OUTCOME_TARGET_BITS)) * OUTCOME_BLOCKS;
}

static inline void histories_add(struct histories *histories, uint32_t branch, uint32_t outcome) {
    uint32_t footprint = address_hash(branch + outcome) >> 16;
    histories->of_table[1] = (histories->of_table[1] << 16) + footprint;
    histories->of_table[2] = (histories->of_table[2] << 5) + footprint;
    histories->of_table[3] = (histories->of_table[3] << 1) + footprint;
}

/* Where a table would have an address, and the tag that it would have there. */
struct probe {
    uint32_t *entry, tag;
};

static inline struct probe predictor_probe(struct predictor *predictor,
                                           const struct histories *histories, int table,
                                           uint32_t address) {
    uint64_t history = table ? histories->of_table[table] : 0;
    uint64_t hash = (history ^ (uint64_t)address << 16) * 0x9e3779b97f4a7c15;
    uint32_t tag = (uint32_t)(hash >> (32 - PREDICTOR_INDEX_BITS)) & ENTRY_TAG;
    return (struct probe){&predictor->entries[table][hash >> (64 - PREDICTOR_INDEX_BITS)],
                          tag | 1U << 31}; /* an empty entry matches no tag */
}

static inline bool probe_matches(struct probe probe) {
    return (*probe.entry & ENTRY_TAG) == probe.tag;
}

/* Returns the outcome that was predicted, or NO_OUTCOME, and learns the true one. */
uint32_t predictor_learn(struct predictor *predictor, uint32_t address, uint32_t outcome);

/* The same for the usual case, in which the entry with the longest history is right and confident.
 * False, with nothing learnt, in any other. */
static inline bool predictor_confirm(struct predictor *predictor, uint32_t address,
                                     uint32_t outcome) {
    struct probe longest = predictor_probe(predictor, &predictor->histories, 0, address);
#pragma GCC unroll 4
    for (int table = 1; table < PREDICTOR_TABLES; table++) {
        struct probe probe = predictor_probe(predictor, &predictor->histories, table, address);
        /* By masks, since a compiler would branch, and the real CPU could not predict that. */
        uintptr_t matches = -(uintptr_t)probe_matches(probe);
        longest.entry =
            (uint32_t *)((uintptr_t)longest.entry ^
                         (((uintptr_t)longest.entry ^ (uintptr_t)probe.entry) & matches));
        longest.tag ^= (longest.tag ^ probe.tag) & (uint32_t)matches;
    }
    uint32_t confidence = *longest.entry - (longest.tag | outcome << OUTCOME_SHIFT);
    if (confidence - 1 >= MOST_CONFIDENCE) return false;
    *longest.entry += confidence < MOST_CONFIDENCE;
    return true;
}
