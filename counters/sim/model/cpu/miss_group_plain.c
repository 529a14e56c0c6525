#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/cpu/miss_group.h"

bool plain_find_pages(struct miss_group *restrict group, const struct pages *pages,
                      const struct batch *batch) {
    const struct miss *misses = group->misses;
    uint32_t present = PAGE_PRESENT;
    for (size_t i = 0, count = group->count; i < count; i++) {
        struct physical_line line = pages_look_up(pages, batch_address(batch, misses[i].origin));
        group->highs[i] = batch->records[misses[i].origin / 2].high;
        group->pages[i] = line.page;
        group->tags[i] = line.tag;
        present &= line.page;
    }
    return present;
}

void plain_price_l2_hits(struct miss_group *restrict group, uint32_t last_line) {
    struct miss *misses = group->misses;
    for (size_t i = 0, count = group->count; i < count; i++) {
        uint32_t line = group->frame_lines[i] = frame_line(group_line(group, i));
        uint32_t waits = group->highs[i] / HIGH_CHAINED & (line - last_line + 1 > 2);
        misses[i].cost = TRANSFER_L2 + waits * (LATENCY_L2 - TRANSFER_L2);
        last_line = line;
    }
}

static struct set_and_tag tlb_entry(struct physical_line line) {
    if (__builtin_expect(line.page & page_huge, 0)) {
        uint32_t leaf = line.tag % PAGE_FIRST_GENERATION >> LEAF_TAG_SHIFT;
        return (struct set_and_tag){leaf, page_huge | leaf};
    }
    return (struct set_and_tag){line.page / LINES_PER_PAGE, line.tag / LINES_PER_PAGE};
}

size_t plain_play_first_tlb(struct miss_group *restrict group, uint32_t tlb[FIRST_TLB_ENTRIES],
                            uint32_t *missed) {
    size_t count = 0;
    for (size_t i = 0, end = group->count; i < end; i++) {
        struct set_and_tag entry = tlb_entry(group_line(group, i));
        uint32_t *held = &tlb[entry.set % FIRST_TLB_ENTRIES];
        group->tlb_sets[i] = entry.set;
        group->tlb_tags[i] = entry.tag;
        missed[count] = i;
        count += *held != entry.tag;
        *held = entry.tag;
    }
    return count;
}
