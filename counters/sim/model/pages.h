/* The cpu model's page table. A page's frame, which chooses its sets in the caches and the TLB,
 * depends on the order of first touches and on the distances between pages, but not on where
 * address randomisation has put them. Threads use it without a lock: a race may give a page either
 * of two frames, and does no other harm. */
#pragma once

#include "counters/sim/model/batch.h"

enum {
    PAGE_BITS = 12,
    HUGE_PAGE_BITS = 21,
    PAGES_PER_LEAF = 1 << (HUGE_PAGE_BITS - PAGE_BITS),
    MAX_LEAVES = 5120, /* 10 GiB of touched memory */
    DIRECTORY_SLOTS = 8192,
    MAX_REGIONS = 512,
    FRAME_BITS = 20,
    PACKED_FRAMES = 32,
};

/* A page's entry, which is 0 until its first touch. */
struct page {
    uint32_t frame : FRAME_BITS;
    /* 0, or 1 + the frame that it has in the LLC instead. A process's first pages share a few of
     * those, so that a short process touches few pages of the LLC's tags. */
    uint32_t packed_frame : 6;
    uint32_t generation : 3; /* how often it was mapped anew, which makes its old lines stale */
    uint32_t has_frame : 1;
    uint32_t present : 1; /* its page fault has been played */
    uint32_t huge : 1;
};

/* Pages from `first` up to `end`, as an event described them. */
struct region {
    uint64_t first;
    uint64_t end : 60, event : 4;
};

struct pages {
    uint32_t leaf_count, region_count, page_count;
    uint32_t pages_per_packed_frame;    /* 0 if the LLC is too small for packing */
    struct region regions[MAX_REGIONS]; /* a ring, in which later ones override */
    /* A hash table, from the number of a 2 MiB range, shifted over 16 bits, to 1 + its leaf. */
    uint64_t directory[DIRECTORY_SLOTS];
    struct page leaves[MAX_LEAVES][PAGES_PER_LEAF];
};

/* A line as the outer caches know it. */
struct physical_line {
    struct page page;
    uint32_t tag; /* never 0. Its lower 6 bits are the line's offset in the page. */
};

enum { LEAF_TAG_SHIFT = HUGE_PAGE_BITS - SIM_LINE_BITS, GENERATION_TAG_SHIFT = 28 };

static inline struct physical_line line_in_leaf(const struct pages *pages, uint16_t leaf,
                                                uint64_t address) {
    uint32_t line = address / SIM_LINE % (1 << LEAF_TAG_SHIFT);
    struct page page = pages->leaves[leaf - 1][line / LINES_PER_PAGE];
    return (struct physical_line){page, (uint32_t)page.generation << GENERATION_TAG_SHIFT |
                                            (uint32_t)leaf << LEAF_TAG_SHIFT | line};
}

void pages_init(struct pages *pages, struct sim_level llc);

/* Gives the page a frame if it has none. Beyond the table's capacity a page is always present, and
 * its frame is its virtual number. */
struct physical_line pages_translate(struct pages *pages, uint64_t address);

/* The same, faster, for a page that is present. Any other may come back with no frame. */
static inline struct physical_line pages_look_up(struct pages *pages, uint64_t address) {
    uint64_t range = address >> HUGE_PAGE_BITS, slot = pages->directory[range % DIRECTORY_SLOTS];
    if (__builtin_expect(slot >> 16 != range || !slot, 0)) return pages_translate(pages, address);
    return line_in_leaf(pages, (uint16_t)slot, address);
}

/* Makes the page present, and returns the MEMORY_MAPPED_ event that says what it holds. */
enum model_memory_event pages_fault(struct pages *pages, uint64_t address);

/* Takes any event but MEMORY_FILLED. */
void pages_map(struct pages *pages, enum model_memory_event event, uint64_t start, uint64_t size);

static inline uint32_t line_in_frame(uint32_t frame, uint32_t tag) {
    return frame * LINES_PER_PAGE + tag % LINES_PER_PAGE;
}

static inline uint32_t llc_frame(struct page page) {
    return page.packed_frame ? page.packed_frame - 1U : page.frame;
}
