/* Each value has a depth: how many loads, each needing the one before, went into it. Each loop is
 * read a few times over, in the order of its addresses, so that a value that goes round it through
 * a load grows deep, while a[b[i]] stays at 1. */
#include <string.h>

#include "counters/sim/translator/codegen/step.h"

enum { CHAINED_DEPTH = 3, LONGEST_LOOP = 96, FRAME_SLOTS = 32 };

struct depths {
    uint8_t registers[GPR_COUNT];
    uint8_t flags;              /* which cmov and setcc turn into values, as in a binary search */
    uint8_t frame[FRAME_SLOTS]; /* local variables, which unoptimised code keeps in memory */
    bool rbp_is_frame;
};

static uint8_t deepest(const struct depths *depths, unsigned registers) {
    uint8_t depth = 0;
    for (; registers; registers &= registers - 1) {
        uint8_t other = depths->registers[__builtin_ctz(registers)];
        if (other > depth) depth = other;
    }
    return depth;
}

static uint8_t *frame_slot(struct depths *depths, const struct memory_operand *memory) {
    bool local = memory->base == RSP || (memory->base == RBP && depths->rbp_is_frame);
    if (!local || memory->index != NO_GPR) return NULL;
    return &depths->frame[(uint64_t)memory->displacement / 4 % FRAME_SLOTS];
}

/* The depth of what the instruction computes. */
static uint8_t follow_operands(struct depths *depths, struct step *step) {
    const struct instruction *instruction = &step->instruction;
    uint8_t depth = instruction->zeroes ? 0 : deepest(depths, instruction->reads);
    uint8_t address = deepest(depths, instruction->addresses);
    if (instruction->access_count == 0) return depth > address ? depth : address;

    const struct memory_operand *memory = &instruction->accesses[0];
    uint8_t *slot = frame_slot(depths, memory);
    uint8_t loaded = slot ? *slot : address + (address < CHAINED_DEPTH);
    if (memory->base == NO_GPR && memory->index == NO_GPR) loaded = 0; /* a global or errno */
    if (memory->loads && loaded > depth) depth = loaded;
    if (slot && instruction->stores) *slot = depth;
    step->chained |= address >= CHAINED_DEPTH;
    return depth;
}

static void follow(struct depths *depths, struct step *step) {
    const struct instruction *instruction = &step->instruction;
    if (instruction->kind == KIND_CALL || instruction->kind == KIND_INDIRECT_CALL) {
        for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
            if (!(CALLEE_SAVED >> gpr & 1)) depths->registers[gpr] = 0;
        return;
    }
    if (ends_straight_run(instruction)) return;
    uint8_t depth = follow_operands(depths, step);
    if (instruction->reads_flags && depths->flags > depth) depth = depths->flags;
    if (instruction->writes_flags) depths->flags = depth;
    for (unsigned left = instruction->writes & ~(1U << RSP); left; left &= left - 1)
        depths->registers[__builtin_ctz(left)] = depth;
}

static void follow_loop(struct step *first, struct step *last, bool rbp_is_frame) {
    struct depths depths = {.rbp_is_frame = rbp_is_frame};
    for (int round = 0; round <= CHAINED_DEPTH; round++) {
        struct depths before = depths;
        for (struct step *step = first; step < last; step++) follow(&depths, step);
        if (memcmp(&before, &depths, sizeof before) == 0) return;
    }
}

void load_chains_mark(struct step *steps, int32_t count) {
    int32_t last_return = NO_STEP;
    bool rbp_is_frame = false;
    for (int32_t i = 0; i < count; i++) {
        const struct instruction *instruction = &steps[i].instruction;
        rbp_is_frame |= instruction->writes == 1 << RBP && instruction->reads == 1 << RSP;
        if (instruction->kind == KIND_RETURN) last_return = i;
        /* A jump back across a return is usually a cold path's, and no loop. */
        int32_t head = steps[i].destination;
        if (head > last_return && head < i && i - head <= LONGEST_LOOP)
            follow_loop(&steps[head], &steps[i], rbp_is_frame);
    }
}
