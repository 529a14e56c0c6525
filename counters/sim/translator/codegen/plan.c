#include "counters/sim/translator/codegen/plan.h"

#include <assert.h>
#include <string.h>

#include "counters/sim/translator/codegen/opcodes.h"
#include "counters/sim/translator/shared_cache.h"

/* Outside a known function, a longer jump is taken to leave the code at hand. */
enum { NEAR_JUMP = 2048 };

static bool sweep(struct plan *plan, struct decoder *decoder) {
    const struct source_code *source = &plan->source;
    uint32_t at = 0;
    int64_t furthest = 0;
    plan->count = 0;
    assert(source->length > 0 && source->length <= MAX_UNIT_BYTES);
    while (at < source->length && plan->count < MAX_UNIT_INSTRUCTIONS) {
        if (is_interrupted(source)) return false;
        struct step *step = &plan->steps[plan->count];
        struct instruction *instruction = &step->instruction;
        if (!decode(decoder, source->bytes + at, source->size - at, source->start + at,
                    instruction))
            break;
        /* A JIT compiler may yet fill such bytes in, and a comparison would not know how many. */
        bool unknown = instruction->native_reason == NATIVE_UNKNOWN_INSTRUCTION;
        if (unknown && source->changeable && plan->count > 0) break;
        memset(&step->destination, 0, sizeof *step - offsetof(struct step, destination));
        plan->step_at[at] = (uint16_t)plan->count++;
        at += instruction->length;

        if (unknown) break;
        if (source->whole) continue;
        int64_t ahead = instruction->target - source->start;
        bool conditional = is_direct_jump(instruction) && falls_through(instruction);
        if (conditional && ahead > furthest && ahead < at + NEAR_JUMP) furthest = ahead;
        if (!falls_through(instruction) && furthest < at) break;
    }
    plan->end = source->start + at;
    return plan->count > 0;
}

static int32_t step_of(const struct plan *plan, int64_t offset) {
    if (offset < plan->source.start || offset >= plan->end ||
        offset - plan->source.start >= MAX_UNIT_BYTES)
        return NO_STEP;
    int32_t number = plan->step_at[offset - plan->source.start];
    bool starts = number < plan->count && plan->steps[number].instruction.offset == offset;
    return starts ? number : NO_STEP;
}

/* Whether the four bytes at `offset` stand by themselves, or end a ud1 or a nop that is there to
 * hide them from disassemblers. In any other instruction they are just a number. */
static bool is_inline_data(const struct plan *plan, int64_t offset) {
    enum { HIDING_BYTES = 3 };
    if (step_of(plan, offset) != NO_STEP) return true;
    int32_t number = step_of(plan, offset - HIDING_BYTES);
    if (number == NO_STEP) return false;
    const struct instruction *hiding = &plan->steps[number].instruction;
    return (hiding->kind == KIND_TRAP || hiding->kind == KIND_NOP) &&
           hiding->length == HIDING_BYTES + sizeof(uint32_t);
}

/* The kernel aborts a restartable sequence by its address, which translated code does not have. The
 * abort handler has to follow glibc's RSEQ_SIG. */
static bool has_rseq_signature(const struct plan *plan) {
    static const uint8_t signature[] = {0x53, 0x30, 0x05, 0x53};
    const uint8_t *start = plan->source.bytes, *end = start + (plan->end - plan->source.start);
    for (const uint8_t *at = start; (at = memchr(at, signature[2], (size_t)(end - at))); at++)
        if (at - start >= 2 && end - at > 1 && memcmp(at - 2, signature, sizeof signature) == 0 &&
            is_inline_data(plan, plan->source.start + (at - 2 - start)))
            return true;
    return false;
}

static void resolve_jumps(struct plan *plan) {
    for (int32_t i = 0; i < plan->count; i++) {
        struct step *step = &plan->steps[i];
        bool jumps = is_direct_jump(&step->instruction);
        step->destination = jumps ? step_of(plan, step->instruction.target) : NO_STEP;
        if (step->destination == NO_STEP) continue;
        plan->steps[step->destination].jumped_to = true;
        plan->steps[step->destination].loop_head |= step->destination <= i;
    }
}

/* Code that nothing in the unit reaches is a case of a switch or a landing pad. Making it an entry
 * now spares the program a request. */
static void find_entries(struct plan *plan) {
    bool reached = false;
    for (int32_t i = 0; i < plan->count; i++) {
        struct step *step = &plan->steps[i];
        if (i > 0 && !reached && !step->jumped_to) {
            step->skipped = plan->source.changeable || step->instruction.kind == KIND_NOP ||
                            step->instruction.kind == KIND_TRAP;
            if (step->skipped) continue;
        }
        step->entry = i == 0 || (!reached && !step->jumped_to);
        reached = falls_through(&step->instruction);
    }
}

static bool suits_quick_check(const struct step *step) {
    const struct instruction *instruction = &step->instruction;
    return instruction->sets_all_flags &&
           !((instruction->reads | instruction->writes) & (1 << R10 | 1 << R11));
}

/* Whether the straight run from `first` on has a check, or has been given a quick one. A call or an
 * indirect branch leads to a check too, which is enough for a loop. */
static bool check_after(struct plan *plan, int32_t first, bool calls_will_do) {
    for (struct step *step = &plan->steps[first]; step < plan->steps + plan->count; step++) {
        if (step->check) return true;
        if (suits_quick_check(step)) {
            step->check = CHECK_QUICK;
            return true;
        }
        if (!ends_straight_run(&step->instruction)) continue;
        return calls_will_do && !is_direct_jump(&step->instruction);
    }
    return false;
}

/* The same, for the steps that every path to step `last` has just run through. */
static bool check_before(struct plan *plan, int32_t last) {
    for (struct step *step = &plan->steps[last]; !step->jumped_to && !step->entry;) {
        step--;
        enum instruction_kind kind = step->instruction.kind;
        if (step->check || kind == KIND_CALL || kind == KIND_INDIRECT_CALL) return true;
        if (suits_quick_check(step)) {
            step->check = CHECK_QUICK;
            return true;
        }
    }
    return false;
}

static void place_checks(struct plan *plan) {
    for (int32_t i = 0; i < plan->count; i++) {
        struct step *step = &plan->steps[i];
        if (step->skipped) continue;
        if (step->entry && !check_after(plan, i, false)) step->check = CHECK_FLAG_FREE;
        if (step->destination != NO_STEP && step->destination <= i &&
            !check_after(plan, step->destination, true) && !check_before(plan, i))
            plan->steps[step->destination].check = CHECK_FLAG_FREE;
    }
}

/* Changeable code is compared with memory wherever it may have changed since the last comparison:
 * where control comes in, and after each store, which may have hit the very next instruction. */
static void place_comparisons(struct plan *plan) {
    struct step *first = NULL;
    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        const struct instruction *instruction = &step->instruction;
        if (!first || step->jumped_to) first = step;
        if (!step->skipped) first->compared_bytes += instruction->length;
        if (instruction->stores || instruction->kind >= KIND_CALL || step->skipped) first = NULL;
    }
}

bool plan_unit(struct plan *plan, struct decoder *decoder, const struct source_code *source) {
    plan->source = *source;
    if (!sweep(plan, decoder)) return false;
    if (has_rseq_signature(plan)) {
        struct instruction *first = &plan->steps[0].instruction;
        *first = (struct instruction){.bytes = first->bytes,
                                      .offset = first->offset,
                                      .length = first->length,
                                      .kind = KIND_NATIVE,
                                      .native_reason = NATIVE_RSEQ};
        plan->count = 1;
    }
    resolve_jumps(plan);
    find_entries(plan);
    place_checks(plan);
    if (source->changeable) place_comparisons(plan);
    if (!source->records_all) stack_runs_mark(plan->steps, plan->count);
    load_chains_mark(plan->steps, plan->count);
    return true;
}

/* An entry starts with a jump through the GOT, or with a push of its address. Under lazy binding
 * that jump at first leads to the push of the symbol's number which follows it. */
void plan_plt_entry(struct source_code *source) {
    enum { ENTRY_LENGTH = 16, JUMP_LENGTH = 6 };
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    const uint8_t *bytes = source->bytes;
    if (source->size < ENTRY_LENGTH) return;
    if (memcmp(bytes, endbr64, sizeof endbr64) == 0) bytes += sizeof endbr64;
    bytes += bytes[0] == PREFIX_BND;
    if (bytes[0] != OP_GROUP5_RM || (bytes[1] != MODRM(MOD_NO_DISPLACEMENT, GROUP5_JMP, RM_RIP) &&
                                     bytes[1] != MODRM(MOD_NO_DISPLACEMENT, GROUP5_PUSH, RM_RIP)))
        return;
    source->is_stub = true;
    source->whole = source->bytes[JUMP_LENGTH] == OP_PUSH_IMM32;
    if (source->whole && source->length > ENTRY_LENGTH) source->length = ENTRY_LENGTH;
}
