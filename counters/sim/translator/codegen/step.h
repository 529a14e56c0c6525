/* A step is an instruction in a unit, with what the plan has decided about it. */
#pragma once

#include "counters/sim/translator/codegen/instruction.h"

enum { NO_STEP = -1 };

enum { CALLEE_SAVED = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15 };

enum check {
    CHECK_NONE,
    CHECK_QUICK,     /* a cmp, just before an instruction that overwrites the flags anyway */
    CHECK_FLAG_FREE, /* slower, for where there is no such instruction */
};

struct step {
    struct instruction instruction;
    int32_t destination; /* the step that a direct jump goes to, or NO_STEP if that is outside */
    uint8_t check;       /* before the instruction */
    bool jumped_to, loop_head;
    bool entry;
    bool skipped;            /* padding that nothing reaches */
    bool chained;            /* its address comes from a chain of loads */
    bool sure_hit;           /* it pushes or pops in the middle of a run of those */
    uint16_t compared_bytes; /* in changeable code: so many bytes from here are compared first */
};

/* Sets `chained` in each access that has to wait for a chain of earlier loads, as in a walk of a
 * list or a tree. The model charges more for their misses, because those can't overlap. */
void load_chains_mark(struct step *steps, int32_t count);

/* Sets `sure_hit`, in MAX_UNIT_HITS steps at most. Jumps and entries must be known. */
void stack_runs_mark(struct step *steps, int32_t count);
