/* Nothing of ours is on the program's stack or in its registers, so all that leaving takes is to
 * give back its signal handlers, its signal stack and GS.
 *
 * Handlers belong to a whole group of threads. The first to leave waits until those that compute
 * have stopped at a check, wakes those that sleep in a system call, and then restores the handlers.
 * A sleeper that blocks every signal can't be woken, but no handler can run in it either. It leaves
 * when its call returns. */
#include "counters/sim/translator/runtime/leaving/leaving.h"

#include <asm/prctl.h>

#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/leaving/woken_call.h"
#include "counters/sim/translator/runtime/signals/wake_up.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* A thread may be waiting for another that has stopped here, as with userfaultfd or FUSE, so every
 * wait ends after so many pauses in which nothing has changed. */
enum { PAUSE_US = 200, MOST_PAUSES = 15000 };

/* ---- The first thread ---- */

static enum phase phase_of(const struct thread *thread) {
    return thread_has_ended(thread) ? PHASE_GONE
                                    : __atomic_load_n(&thread->life.phase, __ATOMIC_SEQ_CST);
}

static struct thread *next_in_group(const struct thread *thread, uint32_t *number) {
    struct thread *other;
    do other = threads_next(thread->process, number);
    while (other && LOAD_ACQUIRE(other->group) != thread->group);
    return other;
}

/* Alerts the group's threads, marks their rows, and returns how many have yet to stop. */
static unsigned alert_group(const struct thread *thread) {
    enum native_reason reason = thread->group->leaving.reason;
    unsigned moving = 0;
    struct thread *other;
    for (uint32_t number = 0; (other = next_in_group(thread, &number));) {
        enum phase phase = phase_of(other);
        if (phase == PHASE_UNUSED) continue;
        if (reason != NATIVE_LET_GO && !other->calls.exited) slot_mark_native(other, reason);
        if (phase == PHASE_RUNNING) thread_alert(other);
        if (phase == PHASE_RUNNING && reason == NATIVE_LET_GO) code_stop_waiting(other);
        moving += phase == PHASE_RUNNING || phase == PHASE_WOKEN;
    }
    return moving;
}

/* False if it has given up. A thread may have made another just before it stopped, in a place that
 * the round had passed, so one quiet round is not enough. */
static bool wait_for_group(const struct thread *thread) {
    for (unsigned pauses = 0, before = UINT32_MAX; pauses < MOST_PAUSES;) {
        unsigned moving = alert_group(thread);
        if (!moving && !before) return true;
        pauses = moving == before ? pauses + 1 : 0;
        before = moving;
        if (moving) sleep_microseconds(PAUSE_US);
    }
    return false;
}

static bool change_phase(struct thread *thread, uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(&thread->life.phase, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

/* A parent in vfork can't be interrupted. */
static struct thread *next_to_wake(const struct thread *thread, int signal, uint32_t *number) {
    struct thread *other;
    do other = next_in_group(thread, number);
    while (other && (phase_of(other) != PHASE_IN_SYSCALL || other->calls.in_vfork ||
                     !wake_up_would_reach(thread, other, signal)));
    return other;
}

/* Wakes the sleepers that this signal can reach. False if it has given up waiting for one. */
static bool wake_sleepers(struct thread *thread, int signal) {
    uint32_t number = 0;
    struct thread *sleeper = next_to_wake(thread, signal, &number);
    if (!sleeper) return true;
    struct action action = wake_up_begin(thread, signal);
    for (; sleeper; sleeper = next_to_wake(thread, signal, &number))
        if (change_phase(sleeper, PHASE_IN_SYSCALL, PHASE_WOKEN) && !wake_up_send(sleeper, signal))
            change_phase(sleeper, PHASE_WOKEN, PHASE_IN_SYSCALL);
    bool stopped = wait_for_group(thread);
    wake_up_end(thread, signal, &action, !stopped);
    return stopped;
}

/* Of two groups that leave at once, at most one finds the other done. */
static bool has_memory_to_itself(const struct thread *thread) {
    struct thread *other;
    for (uint32_t number = 0; (other = threads_next(thread->process, &number));) {
        const struct handler_group *group = LOAD_ACQUIRE(other->group);
        if (!group || group == thread->group || other->calls.exited || thread_has_ended(other))
            continue;
        if (phase_of(other) != PHASE_GONE || !LOAD_ACQUIRE(group->leaving.done)) return false;
    }
    return true;
}

static void lead_group_out(struct thread *thread) {
    bool stopped = wait_for_group(thread);
    for (int rank = 0; stopped && wake_up_candidate(rank); rank++)
        stopped = wake_sleepers(thread, wake_up_candidate(rank));
    restore_program_handlers(thread);
    if (stopped && has_memory_to_itself(thread)) unmap_simulator(thread->process);
    __atomic_store_n(&thread->group->leaving.done, 1, __ATOMIC_SEQ_CST);
    KERNEL(SYS_futex, &thread->group->leaving.done, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

/* ---- Every thread ---- */

/* A thread that runs natively may install a seccomp filter for them all. So none goes on while
 * another has calls to make that a filter is likely to forbid. A process that only shares the
 * handlers takes no part, since it can be killed alone. */
static void wait_until_all_are_tidy(struct group_leaving *leaving) {
    uint32_t untidy = __atomic_sub_fetch(&leaving->untidy, 1, __ATOMIC_SEQ_CST);
    if (!untidy) KERNEL(SYS_futex, &leaving->untidy, FUTEX_WAKE_PRIVATE, INT32_MAX);
    for (; untidy; untidy = LOAD_ACQUIRE(leaving->untidy))
        KERNEL(SYS_futex, &leaving->untidy, FUTEX_WAIT_PRIVATE, untidy);
}

/* Returns with all signals blocked, the program's handlers in place, and `finishing` raised. */
static void leave_with_group(struct thread *thread, enum native_reason reason) {
    struct group_leaving *leaving = &thread->group->leaving;
    uint32_t none = NATIVE_NONE;
    block_signals(thread, UINT64_MAX);
    __atomic_fetch_add(&leaving->finishing, 1, __ATOMIC_SEQ_CST);
    if (!thread->calls.is_process) __atomic_fetch_add(&leaving->untidy, 1, __ATOMIC_SEQ_CST);
    bool first = __atomic_compare_exchange_n(&leaving->reason, &none, reason, false,
                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->life.phase, PHASE_GONE, __ATOMIC_SEQ_CST);
    if (first) lead_group_out(thread);
    while (!LOAD_ACQUIRE(leaving->done)) KERNEL(SYS_futex, &leaving->done, FUTEX_WAIT_PRIVATE, 0);
    wake_up_discard(thread);
    if (thread->process->leaving.unmapped) thread_shrink(thread);
    KERNEL(SYS_arch_prctl, ARCH_SET_GS, 0);
    if (!thread->calls.is_process) wait_until_all_are_tidy(leaving);
}

/* The others say that they are done just before their last system call, hence the last pause. */
static void wait_for_last_calls(struct group_leaving *leaving) {
    __atomic_fetch_sub(&leaving->finishing, 1, __ATOMIC_SEQ_CST);
    for (int pause = 0; pause < MOST_PAUSES && LOAD_ACQUIRE(leaving->finishing); pause++)
        sleep_microseconds(PAUSE_US);
    sleep_microseconds(10 * PAUSE_US);
}

/* A filter that this thread is about to install may hold for the others too, and memory that it is
 * about to map may lie over them. */
void go_native_at_once(struct thread *thread, enum native_reason reason) {
    struct group_leaving *leaving = &thread->group->leaving;
    if (stands_at_restart(thread)) leave_at_call(thread, reason);
    if (reason == NATIVE_OVERLAP) thread->process->leaving.overlapped = true;
    leave_with_group(thread, reason);
    if (thread->group->shared && (reason == NATIVE_SECCOMP || reason == NATIVE_OVERLAP)) {
        wait_for_last_calls(leaving);
        resume_natively(thread, NULL);
    }
    resume_natively(thread, &leaving->finishing);
}

void go_native(struct thread *thread, enum native_reason reason) {
    locate_program(thread);
    journal_flush(thread);
    go_native_at_once(thread, reason);
}

/* For a call that rt_sigreturn would spoil: it drops the kernel's restart block, and can't make the
 * rest of a transfer. Returns if this is no such call. */
static void resume_unfinished_call(struct thread *thread) {
    struct rest_of_call rest;
    if (woken_call_find_rest(thread, &rest)) {
        thread->scratch[1] = rest.number;
        memcpy(thread->scratch + 2, rest.arguments, sizeof rest.arguments);
    } else if (thread->registers[RAX] != SYS_restart_syscall) {
        return;
    }
    KERNEL(SYS_sigaltstack, &thread->signals.stack);
    __atomic_fetch_sub(&thread->group->leaving.finishing, 1, __ATOMIC_SEQ_CST);
    jump_to_call_site(thread, &thread->signals.mask);
}

/* `mask` is the program's, or NULL if that is in force. */
static _Noreturn void leave_from_kernel(struct thread *thread, enum native_reason reason,
                                        const uint64_t *mask) {
    struct group_leaving *leaving = &thread->group->leaving;
    thread->scratch[0] = thread->rip;
    thread->scratch[1] = 0;
    /* By now a filter may forbid any system call of ours. */
    if (reason == NATIVE_SECCOMP && LOAD_ACQUIRE(leaving->done) && !thread->pending)
        jump_to_call_site(thread, mask);
    leave_with_group(thread, reason);
    if (mask) thread->signals.mask = *mask;
    woken_call_heed_signals(thread);
    if (!thread->pending) resume_unfinished_call(thread);
    resume_natively(thread, &leaving->finishing);
}

void leave_at_call(struct thread *thread, enum native_reason reason) {
    leave_from_kernel(thread, reason, NULL);
}

void leave_at_blocked_call(struct thread *thread, enum native_reason reason) {
    leave_from_kernel(thread, reason, &(uint64_t){thread->signals.mask});
}
