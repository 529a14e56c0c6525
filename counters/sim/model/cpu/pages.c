#include "counters/sim/model/cpu/pages.h"

/* A new page continues the frames of a touched one that is at most this many pages away. */
enum { NEIGHBOURHOOD = 16, MOST_PER_PACKED_FRAME = 8 };

static const uint64_t all_pages = 1ULL << (RECORD_TAG_SHIFT - PAGE_BITS);

void pages_init(struct pages *pages, struct sim_level llc) {
    if (llc.sets < 8 * PACKED_FRAMES * LINES_PER_PAGE) return;
    pages->pages_per_packed_frame =
        llc.ways < MOST_PER_PACKED_FRAME ? llc.ways : MOST_PER_PACKED_FRAME;
}

/* The directory's slot for a 2 MiB range, or the empty one where it would go. The directory is
 * never full, and an odd step reaches every slot. */
static uint64_t *find_slot(struct pages *pages, uint64_t range) {
    uint64_t step = range * 0x9e3779b97f4a7c15 >> 40 | 1;
    for (uint64_t at = range;; at += step) {
        uint64_t *slot = &pages->directory[at % DIRECTORY_SLOTS];
        uint64_t value = __atomic_load_n(slot, __ATOMIC_RELAXED);
        if (!value || value >> 16 == range) return slot;
    }
}

/* Both return 0 if there is none. */
static uint16_t find_leaf(struct pages *pages, uint64_t range) {
    return (uint16_t)__atomic_load_n(find_slot(pages, range), __ATOMIC_RELAXED);
}

static uint16_t make_leaf(struct pages *pages, uint64_t range) {
    uint16_t found = find_leaf(pages, range);
    if (found || pages->leaf_count >= MAX_LEAVES) return found;
    uint32_t leaf = __atomic_add_fetch(&pages->leaf_count, 1, __ATOMIC_RELAXED);
    if (leaf > MAX_LEAVES) return 0;
    for (;;) {
        uint64_t seen = 0;
        if (__atomic_compare_exchange_n(find_slot(pages, range), &seen, range << 16 | leaf, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return leaf;
        if (seen >> 16 == range) return (uint16_t)seen;
    }
}

static uint32_t *page_in_leaf(struct pages *pages, size_t leaf, uint64_t number) {
    return &pages->entries[leaf * PAGES_PER_LEAF + number % PAGES_PER_LEAF];
}

/* NULL if nothing in its 2 MiB has been touched. */
static uint32_t *find_page(struct pages *pages, uint64_t number) {
    uint16_t leaf = find_leaf(pages, number / PAGES_PER_LEAF);
    return leaf ? page_in_leaf(pages, leaf, number) : NULL;
}

/* The latest region that has any of these pages, or NULL. */
static const struct region *find_region(const struct pages *pages, uint64_t first, uint64_t end) {
    uint32_t count = pages->region_count;
    for (uint32_t age = 1; age <= count && age <= MAX_REGIONS; age++) {
        const struct region *region = &pages->regions[(count - age) % MAX_REGIONS];
        if (region->first < end && first < region->end) return region;
    }
    return NULL;
}

static uint32_t choose_frame(struct pages *pages, uint64_t number, uint32_t serial) {
    for (int64_t distance = 1; distance <= NEIGHBOURHOOD;
         distance = distance > 0 ? -distance : 1 - distance) {
        const uint32_t *near = find_page(pages, (number - distance) % all_pages);
        if (near && (*near & PAGE_HAS_FRAME) && !(*near & page_huge))
            return (uint32_t)(frame_of(*near) + distance);
    }
    return serial * 0x9e3779b1 >> (32 - FRAME_BITS);
}

static uint32_t frame_field(uint64_t frame) {
    return PAGE_HAS_FRAME | (frame * LINES_PER_PAGE & PAGE_FRAME);
}

/* The frames of a region of huge pages are contiguous. */
static uint32_t made_huge(uint32_t page, const struct region *region, uint64_t number) {
    return (page & (PAGE_PRESENT | PAGE_GENERATION)) | page_huge |
           frame_field(region->first_frame + number - region->first);
}

static uint32_t with_frame(struct pages *pages, uint32_t page, uint64_t number) {
    uint32_t serial = pages->page_count++, per_frame = pages->pages_per_packed_frame;
    const struct region *region = find_region(pages, number, number + 1);
    if (region && region->event == MEMORY_HUGE_PAGES) return made_huge(page, region, number);
    uint32_t packed = serial < PACKED_FRAMES * per_frame ? 1 + serial / per_frame : 0;
    return page | frame_field(choose_frame(pages, number, serial)) | packed;
}

struct physical_line pages_translate(struct pages *pages, uint64_t address) {
    uint64_t number = address >> PAGE_BITS;
    uint16_t leaf = make_leaf(pages, number / PAGES_PER_LEAF);
    if (!leaf)
        return (struct physical_line){frame_field(number) | PAGE_PRESENT,
                                      1U << 31 | line_key(address, address >> 32)};
    uint32_t *page = page_in_leaf(pages, leaf, number);
    if (!(*page & PAGE_HAS_FRAME)) *page = with_frame(pages, *page, number);
    return line_in_leaf(pages, leaf, address);
}

enum model_memory_event pages_fault(struct pages *pages, uint64_t address) {
    uint64_t number = address >> PAGE_BITS;
    pages_translate(pages, address);
    uint32_t *page = find_page(pages, number);
    if (page) *page |= PAGE_PRESENT;
    const struct region *region = find_region(pages, number, number + 1);
    return region && region->event != MEMORY_HUGE_PAGES ? region->event : MEMORY_MAPPED_ZEROES;
}

/* Applies an event to the touched pages of one slot of the directory. */
static void remap_leaf(struct pages *pages, uint64_t slot, const struct region *region) {
    uint64_t first = (slot >> 16) * PAGES_PER_LEAF, end = first + PAGES_PER_LEAF;
    if (!slot) return;
    if (first < region->first) first = region->first;
    if (end > region->end) end = region->end;
    for (uint64_t number = first; number < end; number++) {
        uint32_t *page = page_in_leaf(pages, (uint16_t)slot, number);
        if (!(*page & PAGE_HAS_FRAME)) continue;
        *page = region->event == MEMORY_HUGE_PAGES
                    ? made_huge(*page, region, number)
                    : (*page + PAGE_FIRST_GENERATION) & PAGE_GENERATION;
    }
}

/* False if the regions say as much already. */
static bool remember(struct pages *pages, struct region region) {
    const struct region *latest = find_region(pages, region.first, region.end);
    bool says_nothing_new = latest ? latest->event == region.event &&
                                         latest->first <= region.first && region.end <= latest->end
                                   : region.event == MEMORY_MAPPED_ZEROES;
    if (says_nothing_new) return false;
    uint32_t at = __atomic_fetch_add(&pages->region_count, 1, __ATOMIC_RELAXED);
    pages->regions[at % MAX_REGIONS] = region;
    return true;
}

void pages_map(struct pages *pages, enum model_memory_event event, uint64_t start, uint64_t size) {
    struct region region = {start >> PAGE_BITS, ((start + size - 1) >> PAGE_BITS) + 1, event,
                            pages->next_huge_frame};
    bool is_new = remember(pages, region);
    if (event == MEMORY_HUGE_PAGES && !is_new) return;
    if (event == MEMORY_HUGE_PAGES) pages->next_huge_frame += region.end - region.first;
    uint64_t first = region.first / PAGES_PER_LEAF, last = (region.end - 1ULL) / PAGES_PER_LEAF;
    if (last - first < DIRECTORY_SLOTS)
        for (uint64_t range = first; range <= last; range++) {
            uint64_t slot = __atomic_load_n(find_slot(pages, range), __ATOMIC_RELAXED);
            remap_leaf(pages, slot, &region);
        }
    else
        for (size_t i = 0; i < DIRECTORY_SLOTS; i++)
            remap_leaf(pages, pages->directory[i], &region);
}
