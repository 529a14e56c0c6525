/* How an engine writes down one memory access for the model: 64 bits, of which the lower 48 are
 * the virtual address and the upper 16 a tag that is constant for the instruction. */
#pragma once

#include <stdint.h>

enum { SIM_LINE_BITS = 6, SIM_LINE = 1 << SIM_LINE_BITS };

enum record_kind {
    RECORD_STACK, /* 8 bytes addressed by the stack pointer: it has no stride, and isn't shared */
    RECORD_LOAD,
    RECORD_STORE, /* or an update in place */
    RECORD_HINT,  /* no access: its size field holds an enum record_hint */
};

/* The lru model ignores them all. The unused codes are free for other rare events. */
enum record_hint {
    HINT_NONE,     /* stands in for an access that its mask has switched off */
    HINT_PREFETCH, /* a prefetch instruction */
    HINT_FLUSH,    /* clflush: the line leaves the caches */
    HINT_STREAMED, /* follows the record of a non-temporal store, whose line doesn't stay either */
};

/* The tag's fields. A tag of 0 is a whole stack access, so an engine need not write it. */
enum {
    RECORD_TAG_SHIFT = 48,
    TAG_SIZE_SHIFT = 0, /* 3 bits: an index into record_sizes */
    TAG_KIND_SHIFT = 3, /* 2 bits: enum record_kind */
    /* Its address comes from a chain of loads, as in a list or a tree: it has to wait for them. */
    TAG_CHAINED = 1 << 5,
    /* 10 bits that tell the instruction from its neighbours, and are the same in every run. */
    TAG_SITE_SHIFT = 6,
    TAG_SITES = 1 << 10,
};

enum { RECORD_SIZE_CLASSES = 1 << (TAG_KIND_SHIFT - TAG_SIZE_SHIFT) };
static const uint8_t record_sizes[RECORD_SIZE_CLASSES] = {8, 1, 2, 4, 10, 16, 32, 64};

_Static_assert(TAG_SITES << TAG_SITE_SHIFT <= 1 << (64 - RECORD_TAG_SHIFT), "the tag has 16 bits");
_Static_assert(RECORD_HINT << TAG_KIND_SHIFT < TAG_CHAINED, "a kind has 2 bits");
_Static_assert((int)HINT_STREAMED < RECORD_SIZE_CLASSES, "a hint takes the place of a size");

/* The class of the least size that is no less than `size`. Sizes above a line count as a line. */
static inline unsigned record_size_class(unsigned size) {
    if (size > 4 && size <= record_sizes[0]) return 0;
    unsigned size_class = 1;
    while (size_class + 1 < RECORD_SIZE_CLASSES && record_sizes[size_class] < size) size_class++;
    return size_class;
}

static inline uint64_t record_of(uint64_t address, uint64_t tag) {
    return address % (1ULL << RECORD_TAG_SHIFT) | tag << RECORD_TAG_SHIFT;
}

/* For up to 64 bytes, with a tag that lacks a size. Where rounding the size up would reach into the
 * next cache line, the address is lowered instead. */
static inline uint64_t record_of_bytes(uint64_t address, unsigned size, uint64_t tag) {
    unsigned size_class = record_size_class(size), room = SIM_LINE - address % SIM_LINE;
    if (size <= room && record_sizes[size_class] > room) address -= record_sizes[size_class] - room;
    return record_of(address, tag | size_class << TAG_SIZE_SHIFT);
}
