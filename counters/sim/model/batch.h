/* One piece of an engine's journal, on its way through the model. Each stage reads a list and
 * leaves a shorter one: records become cache lines, lines that would change nothing are dropped,
 * and what then misses L1 becomes a `struct miss`. */
#pragma once

#include "counters/sim/model/cache.h"

enum {
    BATCH_RECORDS = 2304,
    BATCH_LINES = 2 * BATCH_RECORDS, /* every access may straddle two lines */
    LIST_PADDING = 64,               /* vector code reads and writes this far beyond a list's end */
};

/* Misses go through one level at a time, in groups of this many. That gives the same result as
 * one miss at a time, and lets the real CPU overlap its own misses on the tags. */
enum { MISS_GROUP = 128 };

/* A record of record.h, as 32-bit lanes take it. */
struct __attribute__((may_alias)) record_halves {
    uint32_t low, high;
};

/* A record's tag, as it lies in the record's upper half. */
enum {
    HIGH_TAG_SHIFT = RECORD_TAG_SHIFT - 32,
    HIGH_KIND = 3 << TAG_KIND_SHIFT << HIGH_TAG_SHIFT,
    HIGH_CHAINED = TAG_CHAINED << HIGH_TAG_SHIFT,
    HIGH_SIZE = (RECORD_SIZE_CLASSES - 1) << HIGH_TAG_SHIFT,
    HIGH_PREFETCH = HINT_PREFETCH << HIGH_TAG_SHIFT,
};

/* The main thread's stack is moved down by `shift` bytes, so that the first stack pointer has the
 * same offset in its page in every run. `first` and `span` are in units of 64 KiB. */
struct stack_move {
    uint32_t first, span, shift;
};

/* The counts to which a miss can add 1, as bits. Bit N stands for count_of_miss_bit[N]. */
enum {
    COUNTS_L1_MISS = 1 << 0,
    COUNTS_L2_MISS = 1 << 1,
    COUNTS_LLC_MISS = 1 << 2,
    COUNTS_PREFETCHED_LINE = 1 << 3,
    COUNTS_SHARING_MISS = 1 << 4,
    COUNTS_TLB_MISS = 1 << 5,
};
static const uint8_t count_of_miss_bit[] = {SIM_L1_MISSES,      SIM_L2_MISSES,
                                            SIM_LLC_MISSES,     SIM_PREFETCHED_LINES,
                                            SIM_SHARING_MISSES, SIM_TLB_MISSES};
enum { MISS_BITS = sizeof count_of_miss_bit };

/* A line that missed L1, and what came of that. */
struct miss {
    uint16_t origin;   /* twice its record's index, plus 1 for the second line of a straddle */
    uint16_t evidence; /* enum access_evidence */
    uint16_t cost;     /* in cycles, beyond that of a hit */
    uint8_t tlb_cost;
    uint8_t counted; /* COUNTS_ bits */
};

_Static_assert(MISS_BITS <= 8, "`counted` has 8 bits");
_Static_assert(BATCH_LINES <= UINT16_MAX, "`origin` has 16 bits");

/* One access is at most one miss of each kind, and waits for the slower of its lines. */
static inline void miss_absorb(struct miss *miss, struct miss *earlier) {
    miss->evidence |= earlier->evidence;
    miss->counted |= earlier->counted;
    if (earlier->cost > miss->cost) miss->cost = earlier->cost;
    if (earlier->tlb_cost > miss->tlb_cost) miss->tlb_cost = earlier->tlb_cost;
    *earlier = (struct miss){.origin = earlier->origin};
}

struct batch {
    const struct record_halves *records; /* in the engine's journal */
    size_t record_count, hint_count, line_count, miss_count;
    size_t chained_lines; /* chained accesses that are not in the line of the record before them */
    uint64_t start;       /* the thread's instructions before this batch */
    uint32_t pace;        /* instructions per 256 records */
    struct stack_move stack;
    bool plays_prefetches;
    bool has_other_hints; /* than prefetches. Their lines are never listed. */

    /* A bit for each record that `chained_lines` counts. */
    _Alignas(uint64_t) uint8_t chained[BATCH_RECORDS / 8];

    /* The line_key and the origin of each line. */
    _Alignas(SIM_LINE) uint32_t keys[BATCH_LINES + LIST_PADDING];
    uint32_t origins[BATCH_LINES + LIST_PADDING];
    uint32_t scratch[BATCH_LINES + LIST_PADDING];
    struct miss
        misses[BATCH_LINES + 2 * BATCH_RECORDS + LIST_PADDING]; /* with the sharing misses */
};

static inline enum record_kind kind_of(uint32_t high) {
    return (enum record_kind)((high & HIGH_KIND) >> TAG_KIND_SHIFT >> HIGH_TAG_SHIFT);
}

static inline bool is_hint(uint32_t high, enum record_hint hint) {
    return (high & (HIGH_KIND | HIGH_SIZE)) == (HIGH_KIND | hint << HIGH_TAG_SHIFT);
}

static inline unsigned size_of(uint32_t high) {
    return record_sizes[(high >> HIGH_TAG_SHIFT) % RECORD_SIZE_CLASSES];
}

static inline unsigned site_of(uint32_t high) {
    return high >> HIGH_TAG_SHIFT >> TAG_SITE_SHIFT;
}

static inline uint64_t address_of(uint32_t low, uint32_t high) {
    return (uint64_t)(uint16_t)high << 32 | low;
}

/* A bit for each byte that an access touches in its first line. */
static inline uint64_t bytes_of(uint32_t low, uint32_t high) {
    return UINT64_MAX >> (SIM_LINE - size_of(high)) << low % SIM_LINE;
}

/* Without POPCNT and libgcc, __builtin_popcountll has nothing to use. */
static inline uint8_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

/* The lower half of an address, after the stack_move. */
static inline uint32_t moved_low(struct stack_move stack, uint32_t low, uint32_t high) {
    return (high << 16 | low >> 16) - stack.first < stack.span ? low - stack.shift : low;
}

/* L1's tag: a line's number in 32 bits, so that a vector holds many. The address's upper 16 bits
 * are hashed in. Two lines have one key only if they are over 100 GiB apart, and never if their
 * distance is a power of two. */
enum { KEY_FACTOR = 40503 };
static inline uint32_t line_key(uint32_t low, uint32_t high) {
    return low / SIM_LINE + (high * KEY_FACTOR << 16);
}

/* An address in the line that has this origin, once the stack is moved. */
static inline uint64_t batch_address(const struct batch *batch, unsigned origin) {
    uint32_t high = batch->records[origin / 2].high;
    return address_of(moved_low(batch->stack, batch->records[origin / 2].low, high) +
                          origin % 2 * SIM_LINE,
                      high);
}

/* How many instructions the thread had run when it made a record. */
static inline uint64_t batch_time(const struct batch *batch, size_t record) {
    return batch->start + record * batch->pace / 256;
}
