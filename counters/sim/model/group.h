/* The first steps of the cpu model for a group of L1 misses. Every miss takes them, so they also
 * have a form for AVX-512. */
#pragma once

#include "counters/sim/model/cpu/pages.h"

struct group {
    struct miss *misses;
    size_t count;
    /* For each miss: its physical_line, its record's upper half, and its frame_line. */
    uint32_t pages[MISS_GROUP + LIST_PADDING], tags[MISS_GROUP + LIST_PADDING];
    uint32_t highs[MISS_GROUP + LIST_PADDING], frame_lines[MISS_GROUP + LIST_PADDING];
};

static inline struct physical_line group_line(const struct group *group, size_t index) {
    return (struct physical_line){group->pages[index], group->tags[index]};
}

/* Sets `pages`, `tags` and `highs`, from miss number `first` on, for as long as pages_look_up finds
 * their pages present. Returns the number at which it stopped. */
size_t group_translate(struct group *group, size_t first, const struct pages *pages,
                       const struct batch *batch, enum model_vectors vectors);

/* Sets `frame_lines`, and gives each miss the cost of a hit in L2. L1 has a prefetcher of its own,
 * which fetches the lines next to its last miss: `last_line` is that of the group before. */
void group_price_l2_hits(struct group *group, uint32_t last_line, enum model_vectors vectors);
