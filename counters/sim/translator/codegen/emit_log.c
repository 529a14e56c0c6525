#include "counters/sim/translator/codegen/emit_log.h"

static void start_entry(struct emitter *emitter, uint32_t unit) {
    put_load(&emitter->at, R10, in_thread(THREAD_LOG));
    put_store_32(&emitter->at, at_register(R10, LOG_UNIT), unit);
}

static uint32_t unit_position(const struct emitter *emitter) {
    return (uint32_t)(emitter->unit - emitter->cache);
}

void emit_log_unit(struct emitter *emitter) {
    if (emitter->logs_units) start_entry(emitter, unit_position(emitter));
}

void emit_log_jump(struct emitter *emitter, const struct source_code *source) {
    if (!emitter->logs_units) return;
    uint8_t **at = &emitter->at;
    start_entry(emitter, source->is_stub ? LOG_UNIT_STUB : unit_position(emitter));
    put_store(at, at_register(R10, LOG_CURSOR), R11);
    put_store_32(at, at_register(R10, LOG_KIND), LOG_JUMP);
    put_store(at, at_register(R10, LOG_SP), RSP);
    put_lea(at, R10, at_register(R10, LOG_ENTRY_SIZE));
    put_store(at, in_thread(THREAD_LOG), R10);
}
