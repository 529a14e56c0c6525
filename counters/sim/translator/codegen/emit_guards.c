#include "counters/sim/translator/codegen/emit_guards.h"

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
        put_operation(at, WIDTH_64, 0x3b, R11, in_thread(THREAD_LIMIT)); /* cmp */
        add_field(guard, put_branch(at, CONDITION_NOT_LESS, NULL));
        return;
    }
    /* The top bit of cursor + bias is set once the limit is reached. */
    put_move(at, R10, RCX);
    put_load(at, RCX, in_thread(THREAD_BIAS));
    put_lea(at, RCX, at_sum(RCX, R11, 0));
    PUT(at, 0x48, 0x0f, 0xc9, /* bswap rcx */
        0x0f, 0xbe, 0xc9,     /* movsx ecx, cl */
        0x0f, 0xb6, 0xcd,     /* movzx ecx, ch */
        0xe3, 5);             /* jrcxz over the jump */
    add_field(guard, put_jump(at, NULL));
    put_move(at, RCX, R10);
    guard->resume = *at;
}

static void put_restore_flags(uint8_t **at) {
    PUT(at, 0x04, 0x7f, /* add al, 127: sets the overflow flag if al is 1 */
        0x9e);          /* sahf */
    put_load(at, RAX, in_thread(THREAD_REGISTER(RAX)));
}

/* Every read is aligned, since a program may have set the alignment check flag, as the JVM does. */
void emit_comparison(struct emitter *emitter, const struct step *step, struct guard *guard) {
    uint8_t **at = &emitter->at;
    const struct instruction *first = &step->instruction;
    uint64_t address = emitter->fixed_base + first->offset;
    *guard = (struct guard){.kind = GUARD_COMPARISON, .step = step, .lag = emitter->lag};
    put_store(at, in_thread(THREAD_REGISTER(RAX)), RAX);
    emit_point(emitter, first->offset, (RAX + 1) | POINT_COMPARES);
    PUT(at, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto al */
    put_constant(at, R10, address);
    for (unsigned done = 0, size; done < step->verifies; done += size) {
        size = 4;
        while ((address + done) % size || done + size > step->verifies) size /= 2;
        if (size == 2) put_byte(at, PREFIX_16_BITS);
        put_operation(at, WIDTH_32, size == 1 ? 0x80 : 0x81, 7, at_register(R10, (int32_t)done));
        put_bytes(at, first->bytes + done, size); /* cmp's immediate */
        add_field(guard, put_branch(at, CONDITION_NOT_EQUAL, NULL));
    }
    emit_point(emitter, first->offset, RAX + 1);
    put_restore_flags(at);
    emit_point(emitter, first->offset, 0);
}

/* Once the load has passed, the popf can't fault, and will overwrite the flags. */
void emit_trap_flag_guard(struct emitter *emitter, const struct step *step, struct guard *guard) {
    *guard = (struct guard){.kind = GUARD_TRAP_FLAG, .step = step, .lag = emitter->lag};
    PUT(&emitter->at, 0x44, 0x0f, 0xb7, 0x14, 0x24, /* movzx r10d, word [rsp] */
        0x41, 0x0f, 0xba, 0xe2, 8);                 /* bt r10d, 8 */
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
    put_byte(&emitter->at, 0xcc); /* the runtime never comes back, but the point needs a byte */
}
