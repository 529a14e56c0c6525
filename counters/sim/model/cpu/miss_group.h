/* The stages of the cpu model that every miss of L1 takes. They work on a group of misses, and
 * exist in plain C (miss_group_plain.c), which defines their meaning, and for AVX2. */
#pragma once

#include "counters/sim/model/cpu/pages.h"

enum {
    FIRST_TLB_ENTRIES = 64,
    GROUP_ROOM = MISS_GROUP + LIST_PADDING,
    GROUP_LANES =
        8, /* vector code reads so many misses beyond the last, which need valid origins */
};

struct miss_group {
    struct miss *misses;
    size_t count;
    /* For each miss: its physical_line, its record's upper half, its frame_line and TLB entry. */
    _Alignas(SIM_LINE) uint32_t pages[GROUP_ROOM];
    uint32_t tags[GROUP_ROOM], highs[GROUP_ROOM], frame_lines[GROUP_ROOM];
    uint32_t tlb_sets[GROUP_ROOM], tlb_tags[GROUP_ROOM];
};

static inline struct physical_line group_line(const struct miss_group *group, size_t index) {
    return (struct physical_line){group->pages[index], group->tags[index]};
}

#define DECLARE_GROUP_STAGES(isa)                                                                  \
    /* Sets `highs`, and `pages` and `tags` as pages_look_up does. True if all are present. */     \
    bool isa##_find_pages(struct miss_group *, const struct pages *, const struct batch *);        \
    /* Sets `frame_lines`, and gives each miss the cost of a hit in L2. L1 has a prefetcher of its \
     * own, which fetches the lines next to its last miss: `last_line` is that of the group        \
     * before. */                                                                                  \
    void isa##_price_l2_hits(struct miss_group *, uint32_t last_line);                             \
    /* Sets `tlb_sets` and `tlb_tags`, plays them in the direct-mapped first level of the TLB, and \
     * lists the indexes of those that missed it in `missed`, which has GROUP_ROOM. */             \
    size_t isa##_play_first_tlb(struct miss_group *, uint32_t tlb[FIRST_TLB_ENTRIES],              \
                                uint32_t *missed)

DECLARE_GROUP_STAGES(plain);
#ifdef __x86_64__
DECLARE_GROUP_STAGES(avx2);
#endif
