/* The cpu model's page table. A page's frame, which chooses its sets in the caches and the TLB,
 * depends on the order of first touches and on the distances between pages, but not on where
 * address randomisation has put them. Threads use it without a lock: a race may give a page either
 * of two frames, and does no other harm. */
#pragma once

#include "counters/sim/model/batch.h"

enum {
    PAGE_BITS = 12,
    PAGE_LENGTH = 1 << PAGE_BITS,
    HUGE_PAGE_BITS = 21,
    PAGES_PER_LEAF = 1 << (HUGE_PAGE_BITS - PAGE_BITS),
    MAX_LEAVES = 5120, /* 10 GiB of touched memory */
    DIRECTORY_SLOTS = 8192,
    MAX_MAPPINGS = 512,
    FRAME_BITS = 20,
    PACKED_FRAMES = 32,
};

/* The fields of a page's 32-bit entry, which is 0 until its first touch. Each lies where it is
 * needed in a line's number or tag. */
enum {
    /* 0, or 1 + the frame that it has in the LLC instead. A process's first pages share a few of
     * those, so that a short process touches few pages of the LLC's tags. */
    PAGE_PACKED_FRAME = LINES_PER_PAGE - 1,
    PAGE_FRAME = ((1 << FRAME_BITS) - 1) * LINES_PER_PAGE,
    PAGE_HAS_FRAME = 1 << 26,
    PAGE_PRESENT = 1 << 27, /* its page fault has been played */
    /* How often it was mapped anew, which makes its old lines stale. */
    PAGE_FIRST_GENERATION = 1 << 28,
    PAGE_GENERATION = 7 * PAGE_FIRST_GENERATION,
};
static const uint32_t page_huge = 1U << 31;

/* Pages from `first` up to `end`, as an event described them. */
struct mapped_range {
    uint64_t first;
    uint64_t end : 40, event : 4;
    uint64_t first_frame : FRAME_BITS; /* for MEMORY_HUGE_PAGES */
};

struct pages {
    uint32_t leaf_count, mapping_count, page_count, next_huge_frame;
    bool has_skipped;                /* some accesses were not played, so pages are missing here */
    uint32_t pages_per_packed_frame; /* 0 if the LLC is too small for packing */
    struct mapped_range mappings[MAX_MAPPINGS]; /* a ring, in which later ones override */
    /* A hash table of words: the number of a 2 MiB range << 16 | the number of its leaf. */
    uint64_t directory[DIRECTORY_SLOTS];
    /* The leaves, one after another. Leaf 0 stands for none, and stays empty. */
    uint32_t entries[(1 + MAX_LEAVES) * PAGES_PER_LEAF];
};

/* A line as the outer caches know it. */
struct physical_line {
    uint32_t page; /* its page's entry */
    uint32_t tag;  /* never 0. Its lower 6 bits are the line's offset in the page. */
};

enum { LEAF_TAG_SHIFT = HUGE_PAGE_BITS - SIM_LINE_BITS };

static inline struct physical_line line_in_leaf(const struct pages *pages, size_t leaf,
                                                uint64_t address) {
    uint32_t line = address / SIM_LINE % (1 << LEAF_TAG_SHIFT);
    uint32_t tag = (uint32_t)leaf << LEAF_TAG_SHIFT | line;
    uint32_t page = pages->entries[tag / LINES_PER_PAGE];
    return (struct physical_line){page, tag | (page & PAGE_GENERATION)};
}

void pages_init(struct pages *pages, struct sim_level llc);

/* Gives the page a frame if it has none. Beyond the table's capacity a page is always present, and
 * its frame is its virtual number. */
struct physical_line pages_translate(struct pages *pages, uint64_t address);

/* The same, but only for a present page that the directory has at the first probe. Any other lacks
 * PAGE_PRESENT in the result. */
static inline struct physical_line pages_look_up(const struct pages *pages, uint64_t address) {
    uint64_t range = address >> HUGE_PAGE_BITS;
    uint64_t leaf = pages->directory[range % DIRECTORY_SLOTS] - (range << 16);
    return leaf - 1 < MAX_LEAVES ? line_in_leaf(pages, leaf, address) : (struct physical_line){0};
}

/* Makes the page present, and returns the MEMORY_MAPPED_ event that says what it holds. */
enum model_memory_event pages_fault(struct pages *pages, uint64_t address);

/* The event that last mapped an address: a MEMORY_MAPPED_ one, or MEMORY_HUGE_PAGES. */
enum model_memory_event pages_kind_at(const struct pages *pages, uint64_t address);

/* Whether any page has been touched in the 2 MiB range that holds the address. */
bool pages_has_leaf(struct pages *pages, uint64_t address);

bool pages_is_present(struct pages *pages, uint64_t address);

/* The first line of a page, before and after pages_move. */
struct moved_page {
    struct physical_line before, after;
};

/* Gives a page's frame to another address. False if the page was not present, or can't be kept. */
bool pages_move(struct pages *pages, uint64_t from, uint64_t to, struct moved_page *moved);

/* Takes a MEMORY_MAPPED_ event, or MEMORY_HUGE_PAGES. */
void pages_map(struct pages *pages, enum model_memory_event event, uint64_t start, uint64_t size);

/* The line's number in physical memory, which chooses its set in L1 and L2. */
static inline uint32_t frame_line(struct physical_line line) {
    return (line.page & PAGE_FRAME) | line.tag % LINES_PER_PAGE;
}

/* The same for the LLC. */
static inline uint32_t llc_line(struct physical_line line) {
    uint32_t packed = line.page & PAGE_PACKED_FRAME;
    return packed ? (packed - 1) * LINES_PER_PAGE + line.tag % LINES_PER_PAGE : frame_line(line);
}

static inline uint32_t frame_of(uint32_t page) {
    return (page & PAGE_FRAME) / LINES_PER_PAGE;
}
