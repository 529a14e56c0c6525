#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* xsave's components for SSE, AVX and AVX-512. The model has no use for x87. */
enum { VECTOR_COMPONENTS = 0xe6 };

/* The model may be called only between these two. */
static void model_enter(struct thread *thread) {
    if (thread->process->settings.has_xsave)
        __asm__ volatile("xsave64 %0"
                         : "+m"(thread->counting.vector_state)
                         : "a"(VECTOR_COMPONENTS), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(thread->counting.vector_state));
    thread->counting.vectors_saved = true;
    if (thread->process->counting.model_is_shared)
        lock_take(&thread->process->counting.model_lock, thread);
}

static void restore_vectors(struct thread *thread) {
    if (thread->process->settings.has_xsave)
        __asm__ volatile("xrstor64 %0"
                         :
                         : "m"(thread->counting.vector_state), "a"(VECTOR_COMPONENTS), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(thread->counting.vector_state));
    thread->counting.vectors_saved = false;
}

static void model_leave(struct thread *thread) {
    if (thread->process->counting.model_is_shared)
        lock_give(&thread->process->counting.model_lock, thread);
    restore_vectors(thread);
}

void counting_abandon(struct thread *thread) {
    if (thread->counting.vectors_saved) restore_vectors(thread);
}

bool counting_map(struct process *process) {
    const struct model_config *config = &process->settings.model;
    struct process_counting *counting = &process->counting;
    counting->thread_model_offset = threads_reserve(process, model_thread_size(config));
    counting->model_is_shared = model_needs_lock(config);
    counting->model_size = model_process_size(config);
    counting->model = map_memory(process, counting->model_size);
    return counting->model;
}

void counting_unmap(struct process *process) {
    KERNEL(SYS_munmap, process->counting.model, process->counting.model_size);
}

bool counting_overlaps(const struct process *process, uint64_t start, uint64_t size) {
    return ranges_overlap(start, size, (uintptr_t)process->counting.model,
                          process->counting.model_size);
}

void counting_start_process(struct thread *thread) {
    struct process *process = thread->process;
    model_enter(thread);
    process->counting.model =
        model_process_init(process->counting.model, &process->settings.model, process->first_sp);
    model_leave(thread);
}

void counting_forked(struct thread *thread) {
    model_enter(thread);
    model_forked(thread->counting.model);
    model_leave(thread);
}

void counting_start_thread(struct thread *thread, uint64_t ticket) {
    const struct process_counting *counting = &thread->process->counting;
    if (!thread->counting.model) {
        model_enter(thread);
        thread->counting.model =
            model_thread_init((char *)thread + counting->thread_model_offset, counting->model);
        model_leave(thread);
    }
    memset(thread->counting.counts, 0, sizeof thread->counting.counts);
    profile_start(thread);
    slot_take(thread, ticket);
}

void counting_end_thread(struct thread *thread, struct thread *ended) {
    if (!ended->counting.model) return;
    model_enter(thread);
    model_thread_exit(ended->counting.model);
    model_leave(thread);
    ended->counting.model = NULL;
}

void tell_model(struct thread *thread, enum model_memory_event event, uint64_t start,
                uint64_t size) {
    if (thread->process->settings.model.kind == MODEL_LRU) return;
    model_enter(thread);
    model_memory_event(thread->counting.model, event, start, size);
    model_leave(thread);
}

static void flush(struct thread *thread, bool will_wait) {
    if (!is_followed(thread)) {
        locate_program(thread);
        go_native_at_once(thread, NATIVE_LET_GO);
    }
    uint64_t cursor = thread->cursor, instructions = cursor >> CURSOR_INSTRUCTIONS_SHIFT;
    uint64_t hits = cursor % (1ULL << CURSOR_INSTRUCTIONS_SHIFT) >> CURSOR_HITS_SHIFT;
    int32_t sampled = thread->process->settings.sampled_count;
    uint64_t before = sampled >= 0 ? thread->counting.counts[sampled] : 0;
    thread->cursor = THREAD_JOURNAL;
    thread->counting.counts[SIM_INSTRUCTIONS] += instructions;

    model_enter(thread);
    model_add_hits(thread->counting.model, hits, thread->counting.counts);
    model_play(thread->counting.model, thread_journal(thread), records_before(cursor), instructions,
               thread->counting.counts, sampled >= 0 ? &thread->profile.sampler : NULL);
    if (will_wait) model_thread_waits(thread->counting.model);
    model_leave(thread);
    if (sampled >= 0)
        profile_batch(thread, thread->counting.counts[sampled] - before,
                      thread->counting.counts[sampled]);
    slot_publish(thread, thread->counting.counts);
}

void journal_flush(struct thread *thread) {
    flush(thread, false);
}

void journal_flush_before_call(struct thread *thread) {
    flush(thread, true);
}
