/* The steps that take most of the model's time. Each exists in plain C (steps_plain.c), which
 * defines its meaning, and for AVX2 and AVX-512. Whether a line hits can't be predicted, so the
 * vector forms don't branch on it. */
#pragma once

#include "counters/sim/model/batch.h"
#include "counters/sim/model/cache.h"

#define DECLARE_STEPS(isa)                                                                         \
    /* Lists the records' lines, and counts the prefetches and the chain steps.      */            \
    void isa##_list_lines(struct batch *);                                                         \
    /* The same, but without each line that is the last one to have had its offset in a page.      \
     * `latest` holds those keys. If the sets are a multiple of 64, such a line is the most        \
     * recently used of its set, so it would hit and change nothing. */                            \
    void isa##_list_changes(struct batch *, uint32_t latest[LINES_PER_PAGE]);                      \
    /* Looks each tag up, and makes it the most recently used of its set. Lists the indexes of     \
     * those that missed in `missed`, which has room for all and LIST_PADDING more. */             \
    size_t isa##_look_up(const struct cache *, const struct lookups *, uint32_t *missed)

DECLARE_STEPS(plain);

/* Adds up what the batch's misses cost and count. Where several belong to one access, the last
 * takes in the others. */
void plain_add_misses(struct batch *, uint64_t *counts);

#ifdef __x86_64__
void avx2_add_misses(struct batch *, uint64_t *counts);
DECLARE_STEPS(avx2);
DECLARE_STEPS(avx512);

/* A table of function pointers would need relocations. */
#define STEP(vectors, name, ...)                                                                   \
    ((vectors) == MODEL_AVX512 ? avx512_##name(__VA_ARGS__)                                        \
     : (vectors) == MODEL_AVX2 ? avx2_##name(__VA_ARGS__)                                          \
                               : plain_##name(__VA_ARGS__))
/* For a step that has no form for AVX-512. */
#define NARROW_STEP(vectors, name, ...)                                                            \
    ((vectors) == MODEL_PLAIN ? plain_##name(__VA_ARGS__) : avx2_##name(__VA_ARGS__))
#else
#define STEP(vectors, name, ...) ((void)(vectors), plain_##name(__VA_ARGS__))
#define NARROW_STEP STEP
#endif
