/* The cache model: three levels of true LRU, over virtual addresses. It needs neither libc nor
 * Valgrind. An access misses a level if any line that it touches does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "counters/sim/valgrind/protocol.h"

/* A record is an address, from 64 up to 2^54, shifted over the class of the access's size. */
enum { MODEL_CLASS_BITS = 3, MODEL_BATCH = 2048, MODEL_LANES = 8 };

/* Each set holds line numbers, the latest first, and 0 in an empty way. Their upper halves lie
 * apart, so that programs which stay below 256 GiB, as nearly all do, never touch those. */
struct model_level {
    uint32_t sets, ways;
    uint32_t stride;     /* the ways, rounded up to whole vectors */
    uint64_t reciprocal; /* 2^64 / sets, rounded up */
    uint32_t *low, *high;
};

struct model {
    struct model_level levels[SIM_LEVELS];
    bool vectors; /* in use; ends for good at the first line that has an upper half */

    /* The rest is for model_vectors.c. */
    bool stamped; /* L1's lines stay in their ways, and stamps give their order */
    uint32_t *stamps, clock;
    uint16_t hints[1 << 16]; /* by a line's lower bits: where in L1 it was last seen */
    uint64_t recent_lines, recent_misses;
};

extern const uint8_t model_class_sizes[1 << MODEL_CLASS_BITS];

/* The set of a line that has no upper half. */
static inline size_t model_narrow_set(const struct model_level *level, uint32_t line) {
    return (size_t)(((unsigned __int128)(level->reciprocal * line) * level->sets) >> 64);
}

/* Sizes above a line count as a line. */
unsigned model_size_class(unsigned size);

size_t model_memory_size(const struct sim_level *geometry);

/* The model and its memory, which is aligned to a line, start as zeroes. */
void model_init(struct model *model, const struct sim_level *geometry, void *memory);

/* Plays up to MODEL_BATCH records, and adds to each level's misses. */
void model_run(struct model *model, const uint64_t *records, size_t count, uint64_t *misses);
