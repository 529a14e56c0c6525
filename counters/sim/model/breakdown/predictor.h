/* The branch predictor. Like a CPU's front end, it is asked once for each address that a taken
 * branch leads to, and says which branch will be taken next and, if that is indirect, where to.
 * The answer comes from tagged tables that are indexed by ever longer histories of taken branches,
 * as in TAGE. The first has no history, and is the branch target buffer. */
#pragma once

#include <stdbool.h>

#include "counters/sim/model/block.h"

enum {
    PREDICTOR_TABLES = 3,
    PREDICTOR_INDEX_BITS = 13,
    HISTORY_GROWTH = 6, /* so the histories are of 6 and 36 branches */
    HISTORY_REACH = 32, /* how far back a history takes the next shorter one */
    RETURN_STACK_DEPTH = 32,
    CALLING_KINDS = 1 << BLOCK_CALL | 1 << BLOCK_INDIRECT_CALL,
};

/* An outcome is a hash of the target, above the number of blocks that are run through before the
 * one that is left. */
enum { OUTCOME_BLOCKS = 32, OUTCOME_TARGET_BITS = 9 };

/* A key is a table's number, an index and a tag of 16 bits, from its top down. */
enum { KEY_TABLE_BITS = 16 - PREDICTOR_INDEX_BITS };

struct predictor {
    union predictor_entry {
        struct {
            uint16_t state, tag; /* the state is an outcome above a confidence */
        };
        uint32_t word;
    } entries[PREDICTOR_TABLES << PREDICTOR_INDEX_BITS];
    uint32_t return_depth, returns[RETURN_STACK_DEPTH];
    bool was_redirected; /* by the last branch */
};

static const uint32_t hash_mixer = 0x9e3779b1;

/* `target` is 0 unless the branch is an indirect jump or call. */
static inline uint32_t outcome_of(uint32_t blocks_passed, uint32_t target) {
    return blocks_passed % OUTCOME_BLOCKS +
           (target * hash_mixer >> (32 - OUTCOME_TARGET_BITS)) * OUTCOME_BLOCKS;
}

/* What a taken branch leaves in the histories. */
static inline uint32_t footprint_of(uint32_t branch_end, uint32_t target) {
    uint32_t hash = (branch_end + target * hash_mixer) * hash_mixer;
    return hash ^ hash >> 16;
}

static inline uint32_t history_factor(int table) {
    return 0x85ebca6b + 0x27d4eb2e * (uint32_t)table;
}

static inline uint32_t predictor_key(int table, uint32_t history, uint32_t address) {
    return (history + address) * hash_mixer >> KEY_TABLE_BITS | (uint32_t)table
                                                                    << (32 - KEY_TABLE_BITS);
}
