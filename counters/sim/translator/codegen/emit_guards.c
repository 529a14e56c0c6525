#include "counters/sim/translator/codegen/emit_guards.h"

#include "counters/sim/model/record.h"

/* Until the exit is written, the fields of the branches to it form a list. */
static void add_field(struct guard *guard, uint8_t *field) {
    uint32_t distance = guard->last_field ? (uint32_t)(field - guard->last_field) : 0;
    memcpy(field, &distance, sizeof distance);
    guard->last_field = field;
}

static void point_fields_at(const struct guard *guard, const uint8_t *target) {
    uint32_t distance = 1;
    for (uint8_t *field = guard->last_field; distance; field -= distance) {
        memcpy(&distance, field, sizeof distance);
        set_relative(field, target);
    }
}

void emit_check(struct emitter *emitter, const struct step *step, struct guard *guard) {
    uint8_t **at = &emitter->at;
    *guard = (struct guard){.kind = GUARD_CHECK, .step = step, .lag = emitter->lag};
    if (step->check == CHECK_QUICK) {
        put_operation(at, WIDTH_64, OP_CMP_REG_RM, R11, in_thread(THREAD_LIMIT));
        add_field(guard, put_branch(at, CONDITION_NOT_LESS, NULL));
        return;
    }
    /* The top bit of cursor + bias is set once the limit is reached. bswap, movsx and movzx spread
     * it over ecx, where jrcxz can test it. */
    put_move(at, R10, RCX);
    put_load(at, RCX, in_thread(THREAD_BIAS));
    put_lea(at, RCX, at_sum(RCX, R11, 0));
    PUT(at, REX | REX_W, OP_ESCAPE, OP_BSWAP | RCX);
    PUT(at, OP_ESCAPE, OP_MOVSX_REG_RM8, MODRM(MOD_REGISTER, RCX, RCX));
    PUT(at, OP_ESCAPE, OP_MOVZX_REG_RM8, MODRM(MOD_REGISTER, RCX, RM_CH));
    PUT(at, OP_JRCXZ, JMP_REL32_LENGTH);
    add_field(guard, put_jump(at, NULL));
    put_move(at, RCX, R10);
    guard->resume = *at;
}

static void put_restore_flags(uint8_t **at) {
    PUT(at, OP_ADD_AL_IMM8, INT8_MAX); /* overflows if al is 1 */
    PUT(at, OP_SAHF);
    put_load(at, RAX, in_thread(THREAD_REGISTER(RAX)));
}

/* Every read is aligned, since a program may have set the alignment check flag, as the JVM does.
 * cache_fault_fixup relies on the point that follows the last branch. */
void emit_comparison(struct emitter *emitter, const struct step *step, struct guard *guard) {
    uint8_t **at = &emitter->at;
    const struct instruction *first = &step->instruction;
    uint64_t address = emitter->fixed_base + first->offset;
    *guard = (struct guard){.kind = GUARD_COMPARISON, .step = step, .lag = emitter->lag};
    put_store(at, in_thread(THREAD_REGISTER(RAX)), RAX);
    emit_point(emitter, first->offset, (RAX + 1) | POINT_COMPARES);
    PUT(at, OP_LAHF);
    PUT(at, OP_ESCAPE, OP_SETCC | CONDITION_OVERFLOW, MODRM(MOD_REGISTER, 0, RAX));
    put_constant(at, R10, address);
    for (unsigned done = 0, size; done < step->compared_bytes; done += size) {
        size = 4;
        while ((address + done) % size || done + size > step->compared_bytes) size /= 2;
        if (size == 2) put_byte(at, PREFIX_16_BITS);
        put_operation(at, WIDTH_32, size == 1 ? OP_GROUP1_RM8_IMM8 : OP_GROUP1_RM_IMM, GROUP1_CMP,
                      at_register(R10, (int32_t)done));
        put_bytes(at, first->bytes + done, size); /* cmp's immediate */
        add_field(guard, put_branch(at, CONDITION_NOT_EQUAL, NULL));
    }
    emit_point(emitter, first->offset, RAX + 1);
    put_restore_flags(at);
    emit_point(emitter, first->offset, 0);
}

/* The load faults just where the popf would. Once it has passed, the popf is sure to overwrite the
 * flags. */
void emit_trap_flag_guard(struct emitter *emitter, const struct step *step, struct guard *guard) {
    uint8_t **at = &emitter->at;
    *guard = (struct guard){.kind = GUARD_TRAP_FLAG, .step = step, .lag = emitter->lag};
    if (record_sizes[step->instruction.accesses[0].size_class] == sizeof(uint64_t)) {
        put_load(at, R10, at_register(RSP, 0));
    } else {
        PUT(at, REX | REX_R, OP_ESCAPE, OP_MOVZX_REG_RM16);
        put_address(at, R10, at_register(RSP, 0));
    }
    PUT(at, REX | REX_B, OP_ESCAPE, OP_GROUP8_RM_IMM8, MODRM(MOD_REGISTER, GROUP8_BT, R10),
        __builtin_ctz(FLAG_TRAP));
    add_field(guard, put_branch(&emitter->at, CONDITION_CARRY, NULL));
}

/* A quick check has spoilt the flags, so its instruction runs before the runtime sees them. */
static void emit_check_exit(struct emitter *emitter, const struct guard *guard) {
    const struct instruction *instruction = &guard->step->instruction;
    uint32_t next = instruction->offset;
    if (guard->step->check == CHECK_QUICK) {
        put_bytes(&emitter->at, instruction->bytes, instruction->length);
        emitter->lag.instructions++;
        next += instruction->length;
    } else {
        put_move(&emitter->at, RCX, R10);
    }
    struct lag lag = emitter->lag;
    emit_exit(emitter, EXIT_CHECK, next);
    emit_cursor(emitter, lag);
    put_jump(&emitter->at, guard->resume);
}

void emit_guard_exit(struct emitter *emitter, const struct guard *guard) {
    uint32_t offset = guard->step->instruction.offset;
    point_fields_at(guard, emitter->at);
    emitter->lag = guard->lag;
    if (guard->kind == GUARD_CHECK) {
        emit_check_exit(emitter, guard);
        return;
    }
    if (guard->kind == GUARD_COMPARISON) put_restore_flags(&emitter->at);
    emit_exit(emitter,
              guard->kind == GUARD_COMPARISON ? EXIT_STALE : EXIT_NATIVE | NATIVE_TRAP_FLAG << 8,
              offset);
    put_byte(&emitter->at, OP_INT3); /* the runtime never comes back, but the point needs a byte */
}
