/* An instruction in a unit, with what the plan has decided about it. */
#pragma once

#include "counters/sim/translator/codegen/instruction.h"

enum { NO_STEP = -1 };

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
    bool skipped;      /* padding that nothing reaches */
    bool chained;      /* its address comes from a chain of loads */
    bool sure_hit;     /* it pushes or pops in the middle of a run (stack_runs.h) */
    uint16_t verifies; /* in changeable code: so many bytes from here are compared first */
};
