/* The state of writing one unit, and the pieces that every kind of instruction needs.
 *
 * r11 is the journal's cursor, but is moved only now and then: `lag` is how far the true cursor
 * is beyond it. At an entry, and wherever control leaves the unit, that is 0. */
#pragma once

#include "counters/sim/translator/codegen/assembler.h"
#include "counters/sim/translator/codegen/plan.h"
#include "counters/sim/translator/protocol.h"

struct emitter {
    uint8_t *at, *unit;
    struct point *point; /* the next free one */
    struct lag lag;

    uint8_t *cache;
    const struct runtime_entries *entries;
    const struct branch_routines *routines;
    enum form form;
    bool marks;      /* --stacks: each record is marked with its instruction */
    bool logs_units; /* functions are counted: see emit_log.h */
    bool breakdown;

    unsigned module;
    uint64_t fixed_base; /* the address of offset 0; or 0 if it differs between processes */
    uint32_t start;      /* the unit's offset */
};

static inline uint32_t emitter_position(const struct emitter *emitter) {
    return (uint32_t)(emitter->at - emitter->cache);
}

/* Where a part of the image would be, if papitree had one around its own mapping of the cache. */
static inline const uint8_t *in_image(const struct emitter *emitter, uint32_t position) {
    return (const uint8_t *)((uintptr_t)emitter->cache - IMAGE_CACHE + position);
}

static inline const uint8_t *in_runtime(const struct emitter *emitter, uint32_t routine) {
    return in_image(emitter, IMAGE_RUNTIME + routine);
}

/* Adds a point: from here on the program is about to run its instruction at `offset`. */
static inline void emit_point(struct emitter *emitter, uint32_t offset, unsigned flags) {
    struct lag lag = emitter->lag;
    assert(point_holds(lag) && emitter->at - emitter->unit <= MAX_POINT_AT &&
           offset - emitter->start <= UINT16_MAX);
    *emitter->point++ = (struct point){.at = (uint32_t)(emitter->at - emitter->unit),
                                       .flags = flags,
                                       .offset = (uint16_t)(offset - emitter->start),
                                       .records = lag.records,
                                       .hits = (uint16_t)lag.hits,
                                       .instructions = lag.instructions};
}

static const struct lag no_lag = {0};

/* Moves r11 so that `lag` becomes this. May use r10. */
void emit_cursor(struct emitter *emitter, struct lag lag);

/* Loads the program's address of an offset in the module. */
void emit_program_address(struct emitter *emitter, enum gpr to, int64_t offset);

/* Calls the runtime, which may come back to the code that follows, with `lag` 0, or else lets the
 * program go on from `offset`. */
void emit_exit(struct emitter *emitter, uint32_t exit, uint32_t offset);
