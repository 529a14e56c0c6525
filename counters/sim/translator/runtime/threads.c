/* A thread's memory is one mapping: the signal stack, the runtime's stack, struct thread with the
 * arrays of layout.h, what --stacks needs, and the model's part. Only touched pages cost memory. */
#include <asm/prctl.h>
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/runtime.h"

enum {
    SIGNAL_STACK_SIZE = 64 << 10,
    STACK_SIZE = 64 << 10,
    THREAD_OFFSET = SIGNAL_STACK_SIZE + STACK_SIZE,
    PROFILE_OFFSET = THREAD_JOURNAL + JOURNAL_TO_MARKS + JOURNAL_SIZE,
    PROFILE_SIZE = LOG_ENTRIES * sizeof(struct log_entry) + MAX_FRAMES * sizeof(struct frame),
};

static uint64_t start_of(const struct thread *thread) {
    return (uintptr_t)thread - THREAD_OFFSET;
}

static uint64_t model_offset(const struct process *process) {
    bool profiles = process->settings.sampled_count >= 0;
    return round_up(profiles ? PROFILE_OFFSET + PROFILE_SIZE : THREAD_JOURNAL + JOURNAL_SIZE,
                    PAGE_BYTES);
}

void *thread_model_memory(struct thread *thread) {
    return (char *)thread + model_offset(thread->process);
}

struct thread *thread_create(struct process *process) {
    process->thread_size = THREAD_OFFSET + model_offset(process) +
                           round_up(model_thread_size(&process->settings.model), PAGE_BYTES);
    char *memory = map_memory(process, process->thread_size);
    if (!memory) return NULL;
    struct thread *thread = (struct thread *)(memory + THREAD_OFFSET);
    thread->self = thread;
    thread->process = process;
    thread->stack = (uintptr_t)thread;
    thread->hosts_address = (uintptr_t)thread + THREAD_RETURN_HOSTS;
    thread->cursor = THREAD_JOURNAL;
    thread->batch_instructions = BATCH_INSTRUCTIONS;
    thread->program_stack.ss_flags = SS_DISABLE;
    thread->log_end = thread->profile.log = (struct log_entry *)((char *)thread + PROFILE_OFFSET);
    thread->profile.frames = (struct frame *)(thread->profile.log + LOG_ENTRIES);
    lookup_start(thread);
    return thread;
}

void thread_destroy(struct thread *thread) {
    KERNEL(SYS_munmap, start_of(thread), thread->process->thread_size);
}

void thread_shrink(struct thread *thread) {
    uint64_t kept = THREAD_OFFSET + round_up(sizeof *thread, PAGE_BYTES);
    KERNEL(SYS_munmap, start_of(thread) + kept, thread->process->thread_size - kept);
}

bool thread_holds(const struct thread *thread, const void *address) {
    return (uintptr_t)address - start_of(thread) < thread->process->thread_size;
}

stack_t thread_signal_stack(const struct thread *thread) {
    return (stack_t){.ss_sp = (void *)start_of(thread), .ss_size = SIGNAL_STACK_SIZE};
}

void thread_settle(struct thread *thread) {
    stack_t stack = thread_signal_stack(thread);
    KERNEL(SYS_arch_prctl, ARCH_SET_GS, thread);
    KERNEL(SYS_sigaltstack, &stack);
}

void thread_take_slot(struct thread *thread, uint64_t ticket) {
    struct exchange *exchange = thread->process->exchange;
    struct slot *slot = &exchange->slots[ticket % MAX_SLOTS];
    uint64_t ring_at = slot->ring_at;
    bool has_ring = ring_at && ring_at + sizeof(struct ring) <= thread->process->exchange_size;
    thread->ticket = ticket;
    thread->slot = slot;
    thread->ring = has_ring ? (struct ring *)((char *)exchange + ring_at) : NULL;
    memcpy(slot->name, thread->process->name, sizeof slot->name);
    memset(thread->counts, 0, sizeof thread->counts);
    if (thread->process->settings.sampled_count >= 0) profile_start(thread);
    STORE_RELEASE(slot->thread, (uintptr_t)thread);
}

/* r11 lags behind the true cursor, but a limit of 0 must stop the thread at its very next check. */
void thread_set_limit(struct thread *thread, uint32_t instructions) {
    uint64_t limit = ((uint64_t)instructions - MOST_INSTRUCTIONS_AHEAD - 1)
                     << CURSOR_INSTRUCTIONS_SHIFT;
    STORE_RELEASE(thread->limit, limit);
    STORE_RELEASE(thread->bias, (1ULL << 63) - limit);
}

void thread_alert(struct thread *thread) {
    __atomic_store_n(&thread->attention, 1, __ATOMIC_SEQ_CST);
    thread_set_limit(thread, 0);
}

static bool overlap(uint64_t start, uint64_t size, uint64_t other, uint64_t other_size) {
    return start - other < other_size || (size && other - start < size);
}

bool overlaps_simulator(struct thread *thread, uint64_t start, uint64_t size) {
    struct process *process = thread->process;
    bool found = overlap(start, size, process->reservation, process->reservation_size) ||
                 overlap(start, size, (uintptr_t)process->model, process->model_size);
    lock_take(&process->lock, thread);
    for (const struct thread *other = process->threads; other && !found; other = other->next)
        found = overlap(start, size, start_of(other), process->thread_size);
    lock_give(&process->lock);
    return found;
}

static void unlink_thread(struct process *process, const struct thread *thread) {
    struct thread **link = &process->threads;
    while (*link != thread) link = &(*link)->next;
    *link = thread->next;
}

void thread_discard(struct thread *thread, struct thread *child) {
    lock_take(&thread->process->lock, thread);
    unlink_thread(thread->process, child);
    lock_give(&thread->process->lock);
    thread_destroy(child);
}

void thread_exit(struct thread *thread) {
    struct process *process = thread->process;
    uint64_t mask, status = thread->registers[RDI];
    if (!block_signals(thread, UINT64_MAX, &mask)) return;
    if (!thread->vforked) {
        model_enter(thread);
        model_thread_exit(thread->model);
        model_leave(thread);
    }
    /* Other threads may still need the group that it holds. */
    bool stays_mapped = thread->vforked || thread->group == &thread->own_group;
    lock_take(&process->lock, thread);
    if (thread->vfork_child) unlink_thread(process, thread->vfork_child);
    if (!stays_mapped) unlink_thread(process, thread);
    lock_give(&process->lock);
    if (thread->vfork_child) thread_destroy(thread->vfork_child);
    thread->vfork_child = NULL;
    STORE_RELEASE(thread->phase, PHASE_GONE);
    unmap_and_exit(start_of(thread), stays_mapped ? 0 : process->thread_size, status);
}
