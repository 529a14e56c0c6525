/* The cache model: three levels of true LRU, over virtual addresses. It needs neither libc nor
 * Valgrind. An access misses a level if any line that it touches does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "counters/sim/protocol.h"

/* A record is an address, from 64 up to 2^54, shifted over the class of the access's size. */
enum { MODEL_CLASS_BITS = 3, MODEL_BATCH = 1024, MODEL_FILTER_SIZE = 256 };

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
    bool vectors; /* in use; ends for good at the first line with an upper half */
    uint64_t filter_mask, latest[MODEL_FILTER_SIZE];
    uint8_t straddles[SIM_LINE << MODEL_CLASS_BITS];
    uint64_t lines[2 * MODEL_BATCH];
};

/* Sizes above a line count as a line. */
unsigned model_size_class(unsigned size);
unsigned model_class_size(unsigned size_class);

size_t model_memory_size(const struct sim_level *geometry);

/* The model and its memory, which is aligned to a line, start as zeroes. */
void model_init(struct model *model, const struct sim_level *geometry, void *memory);

/* Plays up to MODEL_BATCH records, and adds to each level's misses. */
void model_run(struct model *model, const uint64_t *records, size_t count, uint64_t *misses);
