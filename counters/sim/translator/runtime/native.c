/* The way out of the simulator, at any instruction. Nothing of ours is on the program's stack or in
 * its registers, so all it takes is to give back its signal handlers, its signal stack and GS.
 *
 * Handlers belong to a whole group of threads. The first to leave waits until each of the others
 * has stopped at a check or is in a system call, and then restores them. A thread in a system call
 * finds that out when it returns. */
#include <asm/prctl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>

#include "counters/sim/translator/runtime/signals/signal_context.h"

static void set_destination(struct thread *thread, uint64_t address) {
    const uint64_t iret[] = {address, USER_CS, thread->flags, thread->registers[RSP], USER_SS};
    memcpy(thread->iret, iret, sizeof iret);
}

void jump_to_fault(struct thread *thread, uint64_t address) {
    thread->probing = true;
    set_destination(thread, address);
    jump_natively(thread, NULL, &(uint32_t){1});
}

/* Marks the rows of the whole group. False if another thread has begun already. */
static bool begin_leaving(struct thread *thread, enum native_reason reason) {
    struct process *process = thread->process;
    lock_take(&process->lock, thread);
    bool first = !thread->group->leaving;
    if (first) __atomic_store_n(&thread->group->leaving, reason, __ATOMIC_SEQ_CST);
    for (struct thread *other = process->threads; first && other; other = other->next) {
        if (other->group != thread->group || other->phase == PHASE_GONE) continue;
        if (reason != NATIVE_LET_GO && other->slot && other->slot->ticket == other->ticket)
            STORE_RELEASE(other->slot->native_reason, reason);
        thread_alert(other);
    }
    STORE_RELEASE(thread->phase, PHASE_GONE);
    lock_give(&process->lock);
    return first;
}

static void pause_briefly(void) {
    KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 100 * 1000});
}

/* Returns whether the group has the process's memory to itself. */
static bool wait_for_group(struct thread *thread) {
    struct process *process = thread->process;
    for (;;) {
        bool running = false, alone = true;
        lock_take(&process->lock, thread);
        for (const struct thread *other = process->threads; other; other = other->next) {
            uint32_t phase = LOAD_ACQUIRE(other->phase);
            running |= other->group == thread->group && phase == PHASE_RUNNING;
            alone &= other->group == thread->group || phase == PHASE_GONE;
        }
        lock_give(&process->lock);
        if (!running) return alone;
        pause_briefly();
    }
}

/* What is left is the runtime's code and a few pages for each thread. */
static void unmap_simulator(struct process *process) {
    uint64_t cache = (uintptr_t)process->cache;
    KERNEL(SYS_munmap, cache, process->reservation + process->reservation_size - cache);
    if ((uintptr_t)process > process->reservation)
        KERNEL(SYS_munmap, process->reservation, (uintptr_t)process - process->reservation);
    KERNEL(SYS_munmap, process->model, process->model_size);
    process->unmapped = true;
}

/* Returns whether this thread was the first. */
static bool leave_with_group(struct thread *thread, enum native_reason reason) {
    struct group *group = thread->group;
    if (!begin_leaving(thread, reason)) {
        while (!LOAD_ACQUIRE(group->left)) KERNEL(SYS_futex, &group->left, FUTEX_WAIT_PRIVATE, 0);
        return false;
    }
    bool alone = wait_for_group(thread);
    restore_program_handlers(thread);
    if (alone) unmap_simulator(thread->process);
    __atomic_store_n(&group->left, 1, __ATOMIC_SEQ_CST);
    KERNEL(SYS_futex, &group->left, FUTEX_WAKE_PRIVATE, INT32_MAX);
    return true;
}

/* The filter that the first thread is about to install may hold for the others too. The wait is
 * bounded, since a signal's handler can keep one of them from saying that it is done. */
static void wait_for_last_calls(const struct group *group) {
    enum { MOST_PAUSES = 20000 };
    for (int pause = 0; pause < MOST_PAUSES && LOAD_ACQUIRE(group->finishing) > 1; pause++)
        pause_briefly();
}

void go_native_at_once(struct thread *thread, enum native_reason reason) {
    struct group *group = thread->group;
    set_destination(thread, thread->rip);
    __atomic_fetch_add(&group->finishing, 1, __ATOMIC_SEQ_CST);
    /* By now a filter may forbid any system call of ours. */
    if (reason == NATIVE_SECCOMP && __atomic_load_n(&group->left, __ATOMIC_SEQ_CST) &&
        !thread->pending)
        jump_natively(thread, NULL, &group->finishing);

    block_signals(thread, UINT64_MAX, &thread->program_mask);
    bool first = leave_with_group(thread, reason);
    if (thread->process->unmapped) thread_shrink(thread);
    KERNEL(SYS_arch_prctl, ARCH_SET_GS, 0);
    KERNEL(SYS_sigaltstack, &thread->program_stack);
    if (first && reason == NATIVE_SECCOMP) wait_for_last_calls(group);
    if (!thread->pending) jump_natively(thread, &thread->program_mask, &group->finishing);
    __atomic_fetch_sub(&group->finishing, 1, __ATOMIC_SEQ_CST);
    deliver_signal_natively(thread);
}

void go_native(struct thread *thread, enum native_reason reason) {
    locate_program(thread);
    journal_flush(thread);
    go_native_at_once(thread, reason);
}
