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
 * never full, and an odd distance reaches every slot. */
static uint64_t *find_slot(struct pages *pages, uint64_t range) {
    uint64_t probe_distance = range * 0x9e3779b97f4a7c15 >> 40 | 1;
    for (uint64_t at = range;; at += probe_distance) {
        uint64_t *slot = &pages->directory[at % DIRECTORY_SLOTS];
        uint64_t value = __atomic_load_n(slot, __ATOMIC_RELAXED);
        if (!value || value >> 16 == range) return slot;
    }
}

/* This and make_leaf return the number of the leaf for a 2 MiB range, or 0 if there is none. */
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

/* The latest mapping that has any of these pages, or NULL. */
static const struct mapped_range *find_mapping(const struct pages *pages, uint64_t first,
                                               uint64_t end) {
    uint32_t count = pages->mapping_count;
    for (uint32_t age = 1; age <= count && age <= MAX_MAPPINGS; age++) {
        const struct mapped_range *mapping = &pages->mappings[(count - age) % MAX_MAPPINGS];
        if (mapping->first < end && first < mapping->end) return mapping;
    }
    return NULL;
}

/* Continues the frames of a touched page that is a multiple of `step` away. False if there is none.
 */
static bool follow_neighbour(struct pages *pages, uint64_t number, int64_t step, int64_t reach,
                             uint32_t *frame) {
    for (int64_t distance = step; distance <= reach;
         distance = distance > 0 ? -distance : step - distance) {
        const uint32_t *near = find_page(pages, (number - distance) % all_pages);
        if (!near || !(*near & PAGE_HAS_FRAME) || (*near & page_huge)) continue;
        *frame = (uint32_t)(frame_of(*near) + distance);
        return true;
    }
    return false;
}

/* Skipped work has usually touched the pages in between, which would have passed the frames on. */
static uint32_t choose_frame(struct pages *pages, uint64_t number, uint32_t serial) {
    enum { WIDE_STEP = 2 * NEIGHBOURHOOD - 1, WIDE_REACH = 256 * WIDE_STEP };
    uint32_t frame = serial * 0x9e3779b1 >> (32 - FRAME_BITS);
    if (!follow_neighbour(pages, number, 1, NEIGHBOURHOOD, &frame) && pages->has_skipped)
        follow_neighbour(pages, number, WIDE_STEP, WIDE_REACH, &frame);
    return frame;
}

static uint32_t frame_field(uint64_t frame) {
    return PAGE_HAS_FRAME | (frame * LINES_PER_PAGE & PAGE_FRAME);
}

/* The frames of a mapping of huge pages are contiguous. */
static uint32_t made_huge(uint32_t page, const struct mapped_range *mapping, uint64_t number) {
    return (page & (PAGE_PRESENT | PAGE_GENERATION)) | page_huge |
           frame_field(mapping->first_frame + number - mapping->first);
}

static uint32_t with_frame(struct pages *pages, uint32_t page, uint64_t number) {
    uint32_t serial = pages->page_count++, per_frame = pages->pages_per_packed_frame;
    const struct mapped_range *mapping = find_mapping(pages, number, number + 1);
    if (mapping && mapping->event == MEMORY_HUGE_PAGES) return made_huge(page, mapping, number);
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

enum model_memory_event pages_kind_at(const struct pages *pages, uint64_t address) {
    uint64_t number = address >> PAGE_BITS;
    const struct mapped_range *mapping = find_mapping(pages, number, number + 1);
    return mapping ? mapping->event : MEMORY_MAPPED_ZEROES;
}

enum model_memory_event pages_fault(struct pages *pages, uint64_t address) {
    uint64_t number = address >> PAGE_BITS;
    pages_translate(pages, address);
    uint32_t *page = find_page(pages, number);
    if (page) *page |= PAGE_PRESENT;
    enum model_memory_event kind = pages_kind_at(pages, address);
    return kind == MEMORY_HUGE_PAGES ? MEMORY_MAPPED_ZEROES : kind;
}

/* The entry of a page that is no longer mapped. The new generation makes its cached lines stale. */
static uint32_t unmapped(uint32_t page) {
    return (page + PAGE_FIRST_GENERATION) & PAGE_GENERATION;
}

bool pages_has_leaf(struct pages *pages, uint64_t address) {
    return find_leaf(pages, address >> HUGE_PAGE_BITS) != 0;
}

bool pages_is_present(struct pages *pages, uint64_t address) {
    const uint32_t *page = find_page(pages, address >> PAGE_BITS);
    return page && (*page & PAGE_PRESENT);
}

bool pages_move(struct pages *pages, uint64_t from, uint64_t to, struct moved_page *moved) {
    uint32_t *old = find_page(pages, from >> PAGE_BITS);
    if (!old || !(*old & PAGE_PRESENT)) return false;
    uint16_t leaf = make_leaf(pages, to >> HUGE_PAGE_BITS);
    if (!leaf) return false;
    uint32_t *new = page_in_leaf(pages, leaf, to >> PAGE_BITS);
    moved->before = pages_translate(pages, from);
    *new = (*old & ~PAGE_GENERATION) | (*new &PAGE_GENERATION);
    *old = unmapped(*old);
    moved->after = line_in_leaf(pages, leaf, to);
    return true;
}

/* Applies an event to the touched pages of one slot of the directory. */
static void remap_leaf(struct pages *pages, uint64_t slot, const struct mapped_range *mapping) {
    uint64_t first = (slot >> 16) * PAGES_PER_LEAF, end = first + PAGES_PER_LEAF;
    if (!slot) return;
    if (first < mapping->first) first = mapping->first;
    if (end > mapping->end) end = mapping->end;
    for (uint64_t number = first; number < end; number++) {
        uint32_t *page = page_in_leaf(pages, (uint16_t)slot, number);
        if (!(*page & PAGE_HAS_FRAME)) continue;
        *page = mapping->event == MEMORY_HUGE_PAGES ? made_huge(*page, mapping, number)
                                                    : unmapped(*page);
    }
}

/* Adds a mapping to the ring, unless the latest one there already covers it with the same event. */
static bool remember(struct pages *pages, struct mapped_range mapping) {
    const struct mapped_range *latest = find_mapping(pages, mapping.first, mapping.end);
    bool says_nothing_new = latest
                                ? latest->event == mapping.event &&
                                      latest->first <= mapping.first && mapping.end <= latest->end
                                : mapping.event == MEMORY_MAPPED_ZEROES;
    if (says_nothing_new) return false;
    uint32_t at = __atomic_fetch_add(&pages->mapping_count, 1, __ATOMIC_RELAXED);
    pages->mappings[at % MAX_MAPPINGS] = mapping;
    return true;
}

void pages_map(struct pages *pages, enum model_memory_event event, uint64_t start, uint64_t size) {
    struct mapped_range mapping = {start >> PAGE_BITS, ((start + size - 1) >> PAGE_BITS) + 1, event,
                                   pages->next_huge_frame};
    bool is_new = remember(pages, mapping);
    if (event == MEMORY_HUGE_PAGES && !is_new) return;
    if (event == MEMORY_HUGE_PAGES) pages->next_huge_frame += mapping.end - mapping.first;
    uint64_t first = mapping.first / PAGES_PER_LEAF, last = (mapping.end - 1ULL) / PAGES_PER_LEAF;
    if (last - first < DIRECTORY_SLOTS)
        for (uint64_t range = first; range <= last; range++) {
            uint64_t slot = __atomic_load_n(find_slot(pages, range), __ATOMIC_RELAXED);
            remap_leaf(pages, slot, &mapping);
        }
    else
        for (size_t i = 0; i < DIRECTORY_SLOTS; i++)
            remap_leaf(pages, pages->directory[i], &mapping);
}
