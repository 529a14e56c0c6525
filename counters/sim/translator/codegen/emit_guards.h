/* A guard is a test in a unit's main path that, seldom, leaves for the runtime. The code for that
 * goes after the main path, and finds the program's registers and flags as they really are. */
#pragma once

#include "counters/sim/translator/codegen/emitter.h"

struct guard {
    enum { GUARD_CHECK, GUARD_COMPARISON, GUARD_TRAP_FLAG } kind;
    const struct step *step;
    struct lag lag;
    uint8_t
        *last_field; /* of the branches to its exit; each holds the distance to the one before */
    uint8_t *resume; /* for a quick check, the caller sets this to the instruction's end */
};

/* Whether the cursor has reached the limit, in the way that the step's `check` says. */
void emit_check(struct emitter *emitter, const struct step *step, struct guard *guard);

/* Whether the step's `compared_bytes` are still in the program's memory. */
void emit_comparison(struct emitter *emitter, const struct step *step, struct guard *guard);

/* Whether a popf would set the trap flag, which would then step through the translation. */
void emit_trap_flag_guard(struct emitter *emitter, const struct step *step, struct guard *guard);

void emit_guard_exit(struct emitter *emitter, const struct guard *guard);
