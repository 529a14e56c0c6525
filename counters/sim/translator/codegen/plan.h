/* Decides what a unit holds, where it can be entered, and where it checks the journal's limit.
 *
 * A unit is a linear sweep. Bytes that are not really code are translated too, which is harmless:
 * nothing jumps to them, and a jump into the middle of an instruction starts another unit.
 *
 * Every entry and every loop has a check, so a thread calls the runtime soon after its limit is
 * lowered, and the journal can't overrun its slack. */
#pragma once

#include "counters/sim/translator/codegen/step.h"
#include "counters/sim/translator/layout.h"

enum { MAX_UNIT_BYTES = 60000 };

struct source_code {
    const uint8_t *bytes; /* from `start` on */
    uint32_t start, size;
    uint32_t length; /* no instruction starts beyond so many of the bytes */
    bool whole;      /* take all of those; else stop where control can't go further */
    bool changeable;
    bool is_stub; /* an entry of a PLT */
    /* With --stacks, where a sample must be able to fall on any access; and in the light form. */
    bool records_all;
    /* Set for code that no task has asked for: where to read 1 + the offset that one has. */
    const uint32_t *awaited;
};

/* Whether a task is waiting for something else, so that work on this code should be dropped. */
static inline bool is_interrupted(const struct source_code *source) {
    uint32_t awaited = source->awaited ? __atomic_load_n(source->awaited, __ATOMIC_RELAXED) : 0;
    return awaited && awaited != source->start + 1;
}

struct plan {
    struct source_code source;
    uint32_t end; /* the offset after the last step */
    int32_t count;
    struct step steps[MAX_UNIT_INSTRUCTIONS];
    uint16_t step_at[MAX_UNIT_BYTES]; /* by offset from the start; checked before it is trusted */
};

/* False if the bytes end within the first instruction, or the work was dropped (is_interrupted). */
bool plan_unit(struct plan *plan, struct decoder *decoder, const struct source_code *source);

/* A PLT is one function to .eh_frame, but each of its entries is called. If the code starts with
 * one, this makes that the whole function. */
void plan_plt_entry(struct source_code *source);
