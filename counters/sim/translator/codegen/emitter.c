#include "counters/sim/translator/codegen/emitter.h"

void emit_cursor(struct emitter *emitter, struct lag lag) {
    int64_t increment = (int64_t)(cursor_increment(emitter->lag, emitter->form) -
                                  cursor_increment(lag, emitter->form));
    emitter->lag = lag;
    if (fits_32(increment)) {
        if (increment) put_lea(&emitter->at, R11, at_register(R11, (int32_t)increment));
        return;
    }
    put_constant(&emitter->at, R10, (uint64_t)increment);
    put_lea(&emitter->at, R11, at_sum(R11, R10, 0));
}

void emit_program_address(struct emitter *emitter, enum gpr to, int64_t offset) {
    if (emitter->fixed_base) {
        put_constant(&emitter->at, to, emitter->fixed_base + (uint64_t)offset);
        return;
    }
    put_load_relative(&emitter->at, to,
                      in_image(emitter, IMAGE_PROCESS + emitter->module * sizeof(uint64_t)));
    for (; !fits_32(offset); offset -= INT32_MAX)
        put_lea(&emitter->at, to, at_register(to, INT32_MAX));
    put_lea(&emitter->at, to, at_register(to, (int32_t)offset));
}

void emit_exit(struct emitter *emitter, uint32_t exit, uint32_t offset) {
    emit_cursor(emitter, no_lag);
    if (exit != EXIT_CHECK) put_store_32(&emitter->at, in_thread(THREAD_EXIT), exit);
    put_lea_relative(&emitter->at, R10, emitter->at + LEA_RIP_LENGTH + JMP_REL32_LENGTH);
    const struct runtime_entries *entries = emitter->entries;
    put_jump(&emitter->at,
             in_runtime(emitter, exit == EXIT_CHECK ? entries->enter_check : entries->enter));
    emit_point(emitter, offset, 0);
}
