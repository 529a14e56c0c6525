/* The stages that take most of the model's time. Each exists in plain C (stages_plain.c), which
 * defines its meaning, and for AVX2 and AVX-512. Whether a line hits can't be predicted, so the
 * vector forms don't branch on it. */
#pragma once

#include "counters/sim/model/batch.h"
#include "counters/sim/model/cache.h"

#define DECLARE_STAGES(isa)                                                                        \
    /* Lists the cache lines that the records touch, in `keys` and `origins`. Also sets            \
     * `hint_count`, `has_other_hints`, `chained_lines` and `chained`. */                          \
    void isa##_list_lines(struct batch *);                                                         \
    /* The same, but leaves out lines that are sure to hit. `latest` holds, for each of the 64     \
     * line offsets in a page, the key that was last accessed there. If L1's sets are a multiple   \
     * of 64, that line is the most recently used of its set, so another access changes nothing.   \
     */                                                                                            \
    void isa##_list_changes(struct batch *, uint32_t latest[LINES_PER_PAGE]);                      \
    /* Looks each tag up, and makes it the most recently used of its set. Lists the indexes of     \
     * those that missed in `missed`, which has room for all and LIST_PADDING more. */             \
    size_t isa##_look_up(const struct cache *, const struct lookups *, uint32_t *missed)

DECLARE_STAGES(plain);

/* Adds the batch's misses to the counts of count_of_miss_bit, and returns what they cost. Where
 * several belong to one access, they are first merged into the last by miss_absorb. */
uint64_t plain_add_misses(struct batch *, uint64_t *counts);

#ifdef __x86_64__
uint64_t avx2_add_misses(struct batch *, uint64_t *counts);
DECLARE_STAGES(avx2);
DECLARE_STAGES(avx512);

/* A table of function pointers would need relocations. */
#define STAGE(vectors, name, ...)                                                                  \
    ((vectors) == MODEL_AVX512 ? avx512_##name(__VA_ARGS__)                                        \
     : (vectors) == MODEL_AVX2 ? avx2_##name(__VA_ARGS__)                                          \
                               : plain_##name(__VA_ARGS__))
/* For a stage that has no form for AVX-512. */
#define AVX2_STAGE(vectors, name, ...)                                                             \
    ((vectors) == MODEL_PLAIN ? plain_##name(__VA_ARGS__) : avx2_##name(__VA_ARGS__))
#else
#define STAGE(vectors, name, ...) ((void)(vectors), plain_##name(__VA_ARGS__))
#define AVX2_STAGE STAGE
#endif
