/* Open links: the direct branches whose target has no entry yet, so that they go through the
 * runtime. Their targets are also what a task is likely to ask for next. */
#pragma once

#include "counters/sim/translator/codegen/emit_unit.h"

/* Those of one form of a module, by the offset that they want. */
struct links;

void links_add(struct links **links, struct open_link link);

/* Whether a call is among those that want the offset. */
bool links_want_call(struct links *links, uint32_t offset);

/* Points all that can use this entry straight at it, while other CPUs may be running them. */
void links_close(struct links **links, uint32_t offset, uint32_t entry, uint8_t *cache,
                 const struct branch_routines *routines);
void links_clear(struct links **links);

enum { CALLEES_PER_DEPTH = 1024, MAX_CALLEE_DEPTH = 3 };

/* The target of an open link, as a candidate for translating before it is asked for. */
struct callee {
    uint32_t module, offset;
    enum form form;
    unsigned depth; /* in calls, from a unit that a task has asked for */
};

/* A ring for each depth, in which the newest overwrite the oldest. */
struct callees {
    struct callee_ring {
        struct callee items[CALLEES_PER_DEPTH];
        uint32_t top, count;
    } rings[MAX_CALLEE_DEPTH];
};

/* Adds the targets of a unit that is itself at this depth. */
void callees_add(struct callees *callees, const struct emitter *emitter,
                 const struct unit_output *unit, unsigned depth);

/* Takes the newest of the least deep. False if there is none. */
bool callees_take(struct callees *callees, struct callee *callee);
