/* A process's shared mappings. Each has a place: an address that is the same in every process that
 * maps the same memory, and by which the run's table knows its lines. */
#pragma once

#include "counters/sim/model/batch.h"
#include "counters/sim/model/cpu/sharing_lines.h"

enum { MAX_SHARED_MAPPINGS = 32 };

/* Threads use it without a lock. A race can misplace the accesses of one batch. */
struct shared_mappings {
    struct shared_lines *lines; /* the run's; NULL if the engine has none */
    uint32_t sharer_id;         /* the process's, in `lines`; 0 until it needs one */
    uint32_t count;             /* no entry from here on has ever been used */
    struct shared_mapping {
        uint64_t start, size, place; /* a free entry has no size */
    } list[MAX_SHARED_MAPPINGS];
};

/* Takes any event. A mapping is known until another is made at its addresses. */
void shared_mappings_change(struct shared_mappings *mappings, const struct memory_change *change);

/* The same access at its place, or a hint if it is in no shared mapping. */
static inline struct record_halves shared_mappings_place(const struct shared_mappings *mappings,
                                                         struct record_halves record) {
    uint64_t address = address_of(record.low, record.high);
    for (uint32_t i = 0; i < mappings->count; i++) {
        const struct shared_mapping *mapping = &mappings->list[i];
        if (address - mapping->start >= mapping->size) continue;
        uint64_t placed =
            record_of(mapping->place + address - mapping->start, record.high >> HIGH_TAG_SHIFT);
        return (struct record_halves){(uint32_t)placed, (uint32_t)(placed >> 32)};
    }
    return (struct record_halves){.high = HIGH_KIND};
}

/* A number for the access's line that all processes agree on, or 0 outside shared mappings. */
static inline uint32_t shared_mappings_line(const struct shared_mappings *mappings,
                                            struct record_halves record) {
    struct record_halves placed = shared_mappings_place(mappings, record);
    return kind_of(placed.high) == RECORD_HINT ? 0 : line_key(placed.low, placed.high);
}
