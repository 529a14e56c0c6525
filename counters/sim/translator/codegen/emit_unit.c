/* A unit is its steps in their own order, followed by the paths that are seldom taken. How calls,
 * returns and indirect branches work is described in runtime/dispatch.S. */
#include "counters/sim/translator/codegen/emit_unit.h"

#include <stdlib.h>

#include "base/memory.h"
#include "counters/sim/translator/codegen/block_cost.h"
#include "counters/sim/translator/codegen/emit_access.h"
#include "counters/sim/translator/codegen/emit_guards.h"
#include "counters/sim/translator/codegen/emit_log.h"

enum { ALWAYS = 16 };

/* A CPU fetches code in aligned blocks of this size. */
enum { FETCH_BYTES = 16 };

struct label {
    uint8_t *code;
    bool decided;
    struct lag lag; /* what jumps to it must arrange; the first of them decides */
};

/* A conditional branch out of the unit is seldom taken, so it moves the cursor only if it is. */
struct side_exit {
    uint8_t *field;
    int64_t target;
    struct lag lag;
};

struct jump {
    uint8_t *field;
    int64_t target; /* a step, or an offset outside the unit */
    bool call;
};

struct unit_writer {
    struct emitter *emitter;
    const struct plan *plan;
    struct label labels[MAX_UNIT_INSTRUCTIONS];
    struct jump forward[MAX_UNIT_INSTRUCTIONS], outward[MAX_UNIT_INSTRUCTIONS + 1];
    struct side_exit side_exits[MAX_UNIT_INSTRUCTIONS];
    size_t forward_count, outward_count, side_exit_count, guard_count;
    struct guard guards[3 * MAX_UNIT_INSTRUCTIONS];
    struct block_costs costs;
    struct unit_output output;
};

struct unit_writer *unit_writer_create(void) {
    return xcalloc(1, sizeof(struct unit_writer));
}

void unit_writer_destroy(struct unit_writer *writer) {
    free(writer);
}

size_t unit_most_bytes(const struct plan *plan) {
    return 512 + (size_t)plan->count * (plan->source.changeable ? 896 : 512);
}

size_t unit_most_points(const struct plan *plan) {
    return 8 + (size_t)plan->count * 12;
}

/* ---- Direct branches ---- */

static uint8_t *put_transfer(uint8_t **at, unsigned condition, const uint8_t *target) {
    return condition == ALWAYS ? put_jump(at, target) : put_branch(at, condition, target);
}

static void emit_inward(struct unit_writer *writer, unsigned condition, int32_t destination) {
    uint8_t **at = &writer->emitter->at;
    const uint8_t *code = writer->labels[destination].code;
    if (!code)
        writer->forward[writer->forward_count++] =
            (struct jump){put_transfer(at, condition, NULL), destination, false};
    else if (fits_8(code - (*at + JMP_REL8_LENGTH)))
        PUT(at, condition == ALWAYS ? OP_JMP_REL8 : OP_JCC_REL8 | condition,
            displacement_8(*at + JMP_REL8_LENGTH, code));
    else
        put_transfer(at, condition, code);
}

static bool fits_module(int64_t offset) {
    return offset >= 0 && offset < INT32_MAX;
}

static uint32_t known_entry(const struct emitter *emitter, int64_t target) {
    if (emitter->module == MODULE_CHANGEABLE || !fits_module(target)) return 0;
    return cache_find_entry((const struct cache_header *)emitter->cache, emitter->module,
                            entry_key((uint32_t)target, emitter->form));
}

/* link_branch may change a field while other CPUs run it, so they must fetch it in one piece. */
static void align_field(struct emitter *emitter) {
    enum { OPCODE_SIZE = 1 }; /* of a jmp or a call */
    unsigned start = (emitter_position(emitter) + OPCODE_SIZE) % FETCH_BYTES;
    if (start + sizeof(int32_t) > FETCH_BYTES) put_nop(&emitter->at, FETCH_BYTES - start);
}

static void emit_outward(struct unit_writer *writer, int64_t target) {
    struct emitter *emitter = writer->emitter;
    emit_log_jump(emitter, &writer->plan->source);
    uint32_t entry = known_entry(emitter, target);
    if (entry) {
        put_jump(&emitter->at, emitter->cache + (entry & ~ENTRY_CALLABLE));
        return;
    }
    align_field(emitter);
    writer->outward[writer->outward_count++] =
        (struct jump){put_jump(&emitter->at, NULL), target, false};
}

/* Keeps the lag after one more instruction within what a point and an 8-bit displacement hold. */
static void keep_cursor_near(struct emitter *emitter, bool loop_head) {
    struct lag lag = emitter->lag;
    bool counts_full = lag.hits == MAX_LAG_HITS || lag.instructions == MAX_LAG_INSTRUCTIONS;
    bool records_far = lag.records > (loop_head ? 0 : MAX_LAG_RECORDS - MAX_ACCESSES);
    if (!counts_full && !records_far) return;
    if (counts_full) lag.hits = lag.instructions = 0;
    if (records_far) lag.records = MIN_LAG_RECORDS;
    emit_cursor(emitter, lag);
}

/* Moves the cursor for both ways that the branch can go. */
static void prepare_jump(struct unit_writer *writer, const struct step *step) {
    struct emitter *emitter = writer->emitter;
    emitter->lag.instructions++;
    if (step->destination == NO_STEP) {
        if (step->instruction.kind != KIND_BRANCH) emit_cursor(emitter, no_lag);
        return;
    }
    struct label *label = &writer->labels[step->destination];
    if (!label->decided) {
        keep_cursor_near(emitter, false);
        *label = (struct label){NULL, true, emitter->lag};
    }
    emit_cursor(emitter, label->lag);
}

static void emit_jump(struct unit_writer *writer, const struct step *step, unsigned condition) {
    struct emitter *emitter = writer->emitter;
    if (step->destination != NO_STEP)
        emit_inward(writer, condition, step->destination);
    else if (condition == ALWAYS)
        emit_outward(writer, step->instruction.target);
    else
        writer->side_exits[writer->side_exit_count++] = (struct side_exit){
            put_branch(&emitter->at, condition, NULL), step->instruction.target, emitter->lag};
}

static void emit_side_exits(struct unit_writer *writer) {
    struct emitter *emitter = writer->emitter;
    for (size_t i = 0; i < writer->side_exit_count; i++) {
        const struct side_exit *exit = &writer->side_exits[i];
        set_relative(exit->field, emitter->at);
        emitter->lag = exit->lag;
        emit_cursor(emitter, no_lag);
        emit_outward(writer, exit->target);
    }
}

/* jrcxz and loop have only an 8-bit displacement, so they become:
 *         loop 1f
 *         jmp 2f
 *     1:  jmp TARGET
 *     2: */
static void emit_count_branch(struct unit_writer *writer, const struct step *step) {
    uint8_t **at = &writer->emitter->at;
    put_bytes(at, step->instruction.bytes, step->instruction.length - 1U);
    PUT(at, JMP_REL8_LENGTH, OP_JMP_REL8, 0);
    uint8_t *skipped = *at;
    emit_jump(writer, step, ALWAYS);
    skipped[-1] = displacement_8(skipped, *at);
}

/* A branch whose target has no entry yet goes to a stub, which has the runtime look that up. */
static void emit_stubs(struct unit_writer *writer) {
    struct emitter *emitter = writer->emitter;
    struct unit_output *output = &writer->output;
    for (const struct jump *jump = writer->outward; jump < writer->outward + writer->outward_count;
         jump++) {
        set_relative(jump->field, emitter->at);
        if (jump->call) put_store(&emitter->at, in_thread(THREAD_REGISTER(RCX)), RCX);
        emit_program_address(emitter, jump->call ? RCX : R10, jump->target);
        put_jump(&emitter->at, in_runtime(emitter, jump->call ? emitter->routines->call_rcx
                                                              : emitter->routines->jump));
        if (fits_module(jump->target))
            output->links[output->link_count++] = (struct open_link){
                (uint32_t)(jump->field - emitter->cache), (uint32_t)jump->target, jump->call};
    }
}

/* ---- Calls, returns and indirect branches ---- */

static void emit_target_in_r10(struct emitter *emitter, const struct step *step) {
    enum gpr target = step->instruction.target_register;
    if (step->instruction.access_count)
        emit_load_of_target(emitter, step);
    else if (target == R10 || target == R11)
        put_load(&emitter->at, R10, in_thread(THREAD_REGISTER((int32_t)target)));
    else
        put_move(&emitter->at, R10, target);
}

/* Moves the cursor past a branch and its records beforehand, since the branch needs r10. */
static void prepare_to_leave(struct emitter *emitter, const struct instruction *instruction,
                             int records) {
    emit_cursor(emitter, (struct lag){.records = (int8_t)-records, .instructions = -1});
    emit_point(emitter, instruction->offset, 0);
}

static void emit_call(struct unit_writer *writer, const struct step *step) {
    struct emitter *emitter = writer->emitter;
    const struct instruction *instruction = &step->instruction;
    bool direct = instruction->kind == KIND_CALL;
    if (!direct) {
        emit_target_in_r10(emitter, step);
        put_store(&emitter->at, in_thread(THREAD_TARGET), R10);
    }
    emit_mark(emitter);
    prepare_to_leave(emitter, instruction, 1);
    emitter->lag = no_lag;
    emit_log_unit(emitter);
    emit_program_address(emitter, R10, instruction->offset + instruction->length);

    uint32_t entry = direct ? known_entry(emitter, instruction->target) : 0;
    if (!direct) {
        put_call(&emitter->at, in_runtime(emitter, emitter->routines->call));
    } else if (entry & ENTRY_CALLABLE) {
        put_call(&emitter->at, emitter->cache + entry_call_position(emitter->routines, entry));
    } else {
        align_field(emitter);
        writer->outward[writer->outward_count++] =
            (struct jump){put_call(&emitter->at, NULL), instruction->target, true};
    }
    put_move(&emitter->at, RSP, R10);
}

static void emit_return(struct emitter *emitter, const struct instruction *instruction) {
    prepare_to_leave(emitter, instruction, 1);
    emit_log_unit(emitter);
    put_load(&emitter->at, R10, at_register(RSP, 0));
    emit_stack_record(emitter);
    if (instruction->target)
        put_lea(&emitter->at, RSP, at_register(RSP, (int32_t)instruction->target));
    put_jump(&emitter->at, in_runtime(emitter, emitter->routines->ret));
}

static void emit_indirect_jump(struct unit_writer *writer, const struct step *step) {
    struct emitter *emitter = writer->emitter;
    prepare_to_leave(emitter, &step->instruction, step->instruction.access_count);
    emit_log_jump(emitter, &writer->plan->source);
    emit_target_in_r10(emitter, step);
    /* With a jump of its own, each case of an interpreter is predicted as it is natively. */
    const struct branch_routines *routines = emitter->routines;
    put_bytes(&emitter->at, (const uint8_t *)emitter->entries + routines->jump,
              routines->jump_end - routines->jump - JMP_REL32_LENGTH);
    put_jump(&emitter->at, in_runtime(emitter, emitter->entries->not_in_table));
}

/* ---- The rest ---- */

static void emit_syscall(struct emitter *emitter, uint32_t next) {
    emit_program_address(emitter, R10, next);
    put_store(&emitter->at, in_thread(THREAD_TARGET), R10);
    emitter->lag.instructions++;
    emit_exit(emitter, EXIT_SYSCALL, next);
}

/* int3 reports the address after itself, so that needs a point, and a byte for the point. */
static void emit_trap(struct emitter *emitter, const struct instruction *instruction) {
    put_bytes(&emitter->at, instruction->bytes, instruction->length);
    emitter->lag.instructions++;
    emit_point(emitter, instruction->offset + instruction->length, 0);
    emit_exit(emitter, EXIT_STALE, instruction->offset + instruction->length);
}

static void emit_native(struct emitter *emitter, const struct instruction *instruction) {
    emit_exit(emitter, EXIT_NATIVE | instruction->native_reason << 8, instruction->offset);
    put_byte(&emitter->at, OP_INT3);
}

static void emit_instruction(struct unit_writer *writer, const struct step *step) {
    struct emitter *emitter = writer->emitter;
    const struct instruction *instruction = &step->instruction;
    if (is_direct_jump(instruction)) prepare_jump(writer, step);
    switch ((enum instruction_kind)instruction->kind) {
    case KIND_POPF:
        emit_trap_flag_guard(emitter, step, &writer->guards[writer->guard_count++]);
        emit_plain(emitter, step);
        break;
    case KIND_PLAIN: emit_plain(emitter, step); break;
    case KIND_NOP: emitter->lag.instructions++; break;
    case KIND_STRING: emit_string(emitter, step); break;
    case KIND_GATHER: emit_gather(emitter, step); break;
    case KIND_TILE: emit_tile(emitter, step); break;
    case KIND_BRANCH: emit_jump(writer, step, instruction->condition); break;
    case KIND_JUMP: emit_jump(writer, step, ALWAYS); break;
    case KIND_COUNT_BRANCH: emit_count_branch(writer, step); break;
    case KIND_CALL:
    case KIND_INDIRECT_CALL: emit_call(writer, step); break;
    case KIND_SYSCALL: emit_syscall(emitter, instruction->offset + instruction->length); break;
    case KIND_INDIRECT_JUMP: emit_indirect_jump(writer, step); break;
    case KIND_RETURN: emit_return(emitter, instruction); break;
    case KIND_TRAP: emit_trap(emitter, instruction); break;
    case KIND_NATIVE: emit_native(emitter, instruction); break;
    }
}

static void add_entry(struct unit_writer *writer, uint32_t offset, uint32_t flags) {
    struct unit_output *output = &writer->output;
    output->entries[output->entry_count].offset = offset;
    output->entries[output->entry_count++].entry = emitter_position(writer->emitter) | flags;
}

static void place_label(struct unit_writer *writer, int32_t number, bool reached) {
    struct emitter *emitter = writer->emitter;
    const struct step *step = &writer->plan->steps[number];
    struct label *label = &writer->labels[number];
    if (!reached) emitter->lag = label->lag;
    if (label->decided)
        emit_cursor(emitter, label->lag);
    else
        keep_cursor_near(emitter, step->loop_head);
    *label = (struct label){emitter->at, true, emitter->lag};
    if (step->entry && number > 0) add_entry(writer, step->instruction.offset, 0);
}

/* False if the work was dropped. */
static bool emit_steps(struct unit_writer *writer) {
    struct emitter *emitter = writer->emitter;
    const struct plan *plan = writer->plan;
    bool reached = true;
    for (int32_t i = 0; i < plan->count; i++) writer->labels[i] = (struct label){0};
    for (int32_t i = 0; i < plan->count; i++) {
        const struct step *step = &plan->steps[i];
        if (is_interrupted(&plan->source)) return false;
        if (step->skipped) continue;
        place_label(writer, i, reached);
        emit_point(emitter, step->instruction.offset, POINT_STARTS);
        /* The flag-free check comes first: a thread that waits in it must then see new code. */
        if (step->check == CHECK_FLAG_FREE)
            emit_check(emitter, step, &writer->guards[writer->guard_count++]);
        if (step->compared_bytes)
            emit_comparison(emitter, step, &writer->guards[writer->guard_count++]);
        if (emitter->breakdown) emit_path_word(&writer->costs, emitter, plan, i);
        struct guard *quick = NULL;
        if (step->check == CHECK_QUICK)
            emit_check(emitter, step, quick = &writer->guards[writer->guard_count++]);
        emit_instruction(writer, step);
        if (quick) quick->resume = emitter->at;
        reached = falls_through(&step->instruction);
    }
    if (!reached) return true;
    emit_cursor(emitter, no_lag);
    emit_outward(writer, plan->end);
    return true;
}

/* posix_memalign returns its block through memory, so from here to its return the runtime looks at
 * the log at every check. */
static void emit_allocator_log(struct emitter *emitter, struct allocator allocator) {
    static const enum gpr arguments[] = {RDI, RSI, RDX};
    uint8_t **at = &emitter->at;
    put_load(at, R10, in_thread(THREAD_LOG));
    put_store(at, at_register(R10, LOG_CURSOR), R11);
    put_store_32(at, at_register(R10, LOG_KIND), allocator.log_kind);
    put_store(at, at_register(R10, LOG_SP), RSP);
    put_store(at, at_register(R10, LOG_VALUE), arguments[allocator.value]);
    put_store(at, at_register(R10, LOG_SECOND_VALUE), arguments[allocator.second_value]);
    put_lea(at, R10, at_register(R10, LOG_ENTRY_SIZE));
    put_store(at, in_thread(THREAD_LOG), R10);
    if (allocator.log_kind == LOG_ALLOCATE_INTO) emit_exit(emitter, EXIT_CHECK, emitter->start);
}

const struct unit_output *emit_unit(struct unit_writer *writer, struct emitter *emitter,
                                    const struct plan *plan, struct allocator allocator) {
    writer->emitter = emitter;
    writer->plan = plan;
    writer->forward_count = writer->outward_count = writer->side_exit_count = writer->guard_count =
        0;
    writer->output.entry_count = writer->output.link_count = 0;

    emitter->lag = no_lag;
    emit_point(emitter, emitter->start, 0);
    const struct branch_routines *routines = emitter->routines;
    if (!plan->source.changeable)
        put_bytes(&emitter->at, (const uint8_t *)emitter->entries + routines->prefix,
                  routines->prefix_end - routines->prefix);
    add_entry(writer, emitter->start, plan->source.changeable ? 0 : ENTRY_CALLABLE);
    if (allocator.log_kind) emit_allocator_log(emitter, allocator);

    if (!emit_steps(writer)) return NULL;
    for (size_t i = 0; i < writer->forward_count; i++)
        set_relative(writer->forward[i].field, writer->labels[writer->forward[i].target].code);
    emit_side_exits(writer);
    emit_stubs(writer);
    for (size_t i = 0; i < writer->guard_count; i++) emit_guard_exit(emitter, &writer->guards[i]);
    if (emitter->breakdown) emit_blocks(&writer->costs, emitter, plan);
    return &writer->output;
}

void link_branch(uint8_t *cache, uint32_t field, uint32_t position) {
    uint32_t distance = position - (field + (uint32_t)sizeof distance);
    assert(field % FETCH_BYTES + sizeof distance <= FETCH_BYTES);
    __asm__ volatile("movl %1, (%0)" : : "r"(cache + field), "r"(distance) : "memory");
}

uint32_t emit_thunk(struct emitter *emitter, const struct unit *unit, const struct point *point) {
    uint32_t entry = emitter_position(emitter);
    const struct step step = {.instruction.offset = emitter->start, .check = CHECK_FLAG_FREE};
    struct guard guard;
    emitter->lag = no_lag;
    emit_point(emitter, emitter->start, 0);
    emit_check(emitter, &step, &guard);
    emit_cursor(emitter, point_lag(point));
    put_jump(&emitter->at, emitter->cache + unit->position + point->at);
    emit_guard_exit(emitter, &guard);
    return entry;
}
