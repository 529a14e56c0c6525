/* A function's prologue and epilogue are runs of pushes or pops, with no other access in between.
 * Up to eight of those touch two lines at most: the first one's and the last one's. The others are
 * sure to hit and to change no cache, so they need only be counted. */
#include "counters/sim/translator/codegen/opcodes.h"
#include "counters/sim/translator/codegen/step.h"
#include "counters/sim/translator/layout.h"

enum { LONGEST_RUN = 8 };

enum role { BREAKS_RUN, LEAVES_RUN_ALONE, PUSHES, POPS };

static enum role role_of(const struct instruction *instruction) {
    if (instruction->kind == KIND_NOP) return LEAVES_RUN_ALONE;
    if (instruction->kind == KIND_RETURN) return POPS;
    if (instruction->kind != KIND_PLAIN) return BREAKS_RUN;
    if (!(instruction->writes & 1 << RSP))
        return instruction->access_count ? BREAKS_RUN : LEAVES_RUN_ALONE;
    const uint8_t *opcode = instruction->bytes + (instruction->bytes[0] == (REX | REX_B));
    if ((*opcode & ~7) == OP_PUSH_REG) return PUSHES;
    return (*opcode & ~7) == OP_POP_REG && instruction->bytes[0] != OP_POP_REG + RSP ? POPS
                                                                                     : BREAKS_RUN;
}

void stack_runs_mark(struct step *steps, int32_t count) {
    struct step *last = NULL;
    enum role run = BREAKS_RUN;
    unsigned length = 0, hits = 0;
    for (struct step *step = steps; step < steps + count && hits < MAX_UNIT_HITS; step++) {
        enum role role = role_of(&step->instruction);
        if (step->jumped_to || step->entry || step->skipped) length = 0;
        if (role == LEAVES_RUN_ALONE) continue;
        if (role != run || role == BREAKS_RUN || length == LONGEST_RUN) length = 0;
        if (length >= 2) {
            last->sure_hit = true;
            hits++;
        }
        run = role;
        last = step;
        length++;
    }
}
