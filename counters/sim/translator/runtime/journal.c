#include "counters/sim/translator/runtime/runtime.h"

/* xsave's components for SSE, AVX and AVX-512. The model has no use for x87. */
enum { VECTOR_COMPONENTS = 0xe6 };

void model_enter(struct thread *thread) {
    if (thread->process->settings.has_xsave)
        __asm__ volatile("xsave64 %0"
                         : "+m"(thread->vector_state)
                         : "a"(VECTOR_COMPONENTS), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(thread->vector_state));
    thread->vectors_saved = true;
    if (thread->process->model_is_shared) lock_take(&thread->process->model_lock, thread);
}

void model_leave(struct thread *thread) {
    if (thread->process->model_lock.owner == thread) lock_give(&thread->process->model_lock);
    if (thread->process->settings.has_xsave)
        __asm__ volatile("xrstor64 %0"
                         :
                         : "m"(thread->vector_state), "a"(VECTOR_COMPONENTS), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(thread->vector_state));
    thread->vectors_saved = false;
}

void tell_model(struct thread *thread, enum model_memory_event event, uint64_t start,
                uint64_t size) {
    if (thread->process->settings.model.kind == MODEL_LRU) return;
    model_enter(thread);
    model_memory_event(thread->model, event, start, size);
    model_leave(thread);
}

void journal_publish(struct thread *thread) {
    struct slot *slot = thread->slot;
    uint64_t version = slot->version + 1;
    for (int i = 0; i < SIM_COUNTS; i++)
        STORE_RELEASE(slot->counts[version % 2][i], thread->counts[i]);
    STORE_RELEASE(slot->version, version);
}

void journal_flush(struct thread *thread) {
    if (!is_followed(thread)) {
        locate_program(thread);
        go_native_at_once(thread, NATIVE_LET_GO);
    }
    uint64_t cursor = thread->cursor, instructions = cursor >> CURSOR_INSTRUCTIONS_SHIFT;
    uint64_t hits = cursor % (1ULL << CURSOR_INSTRUCTIONS_SHIFT) >> CURSOR_HITS_SHIFT;
    int32_t sampled = thread->process->settings.sampled_count;
    uint64_t before = sampled >= 0 ? thread->counts[sampled] : 0;
    thread->cursor = THREAD_JOURNAL;
    thread->counts[SIM_INSTRUCTIONS] += instructions;

    model_enter(thread);
    model_add_hits(thread->model, hits, thread->counts);
    model_play(thread->model, thread_journal(thread), records_before(cursor), instructions,
               thread->counts, sampled >= 0 ? &thread->profile.sampler : NULL);
    model_leave(thread);
    if (sampled >= 0) profile_batch(thread, thread->counts[sampled] - before);
    journal_publish(thread);
}
