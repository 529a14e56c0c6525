/* A new task stops for papitree before its first instruction, and finds its ticket in rbx. Until it
 * has set up GS and a signal stack, it can't run our handler, so the signals that have one are
 * blocked. */
#include "counters/sim/translator/runtime/syscalls/spawn.h"

#include <linux/sched.h>

#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/leaving/leaving.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/signals/signals.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* The first version of clone3's struct clone_args. */
struct clone_request {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
};

/* If the arguments can't be read, the kernel will refuse them too. */
static struct clone_request read_request(const struct thread *thread) {
    const uint64_t *r = thread->registers;
    switch ((uint32_t)r[RAX]) {
    case SYS_vfork: return (struct clone_request){.flags = CLONE_VM | CLONE_VFORK};
    case SYS_clone: return (struct clone_request){.flags = (uint32_t)r[RDI], .tls = r[R8]};
    case SYS_clone3:
        if (r[RSI] >= sizeof(struct clone_request) &&
            is_readable(r[RDI], sizeof(struct clone_request)))
            return *(const struct clone_request *)r[RDI];
        break;
    default: break;
    }
    return (struct clone_request){0};
}

/* ---- The end of a task ---- */

static void destroy_vfork_child(struct thread *thread) {
    const struct thread *child = thread->calls.vfork_child;
    thread->calls.vfork_child = NULL;
    if (child) thread_destroy(thread->process, child->life.number);
}

static bool holds_group_of_others(const struct thread *thread) {
    return thread_own_group(thread)->shared;
}

/* A process that shared our memory may have ended at any instruction. If it was in vfork, its own
 * child may still be using its model. */
static void reclaim_ended_processes(struct thread *thread) {
    struct thread *other;
    for (uint32_t number = 0; (other = threads_next(thread->process, &number));) {
        if (!thread_claim_ended(other)) continue;
        other->calls.exited = true;
        STORE_RELEASE(other->life.phase, PHASE_GONE);
        locks_abandon(other);
        if (other->calls.in_vfork) continue;
        counting_end_thread(thread, other);
        destroy_vfork_child(other);
        if (!holds_group_of_others(other)) thread_destroy(thread->process, number);
    }
}

void exit_thread(struct thread *thread) {
    uint64_t status = thread->registers[RDI];
    if (!block_signals(thread, UINT64_MAX)) return;
    if (!thread->calls.vforked) counting_end_thread(thread, thread);
    destroy_vfork_child(thread);
    thread->calls.exited = true;
    if (!thread->calls.is_process && !holds_group_of_others(thread))
        thread_destroy_and_exit(thread, status);
    STORE_RELEASE(thread->life.phase, PHASE_GONE);
    KERNEL(SYS_exit, status);
}

/* ---- The parent ---- */

static struct handler_group *group_for(struct thread *thread, struct thread *child,
                                       uint64_t flags) {
    if (flags & CLONE_SIGHAND) {
        thread->group->shared = true;
        return thread->group;
    }
    struct handler_group *group = thread_own_group(child);
    group->leaving = (struct group_leaving){0};
    copy_actions(thread, &group->signals);
    return group;
}

/* A vfork child runs while its parent waits, and is soon replaced. It borrows the parent's model,
 * and its memory is kept for the next one. */
static struct thread *make_child(struct thread *thread, const struct clone_request *request) {
    bool vforks = (request->flags & (CLONE_VFORK | CLONE_SIGHAND)) == CLONE_VFORK;
    bool is_process = !(request->flags & CLONE_THREAD);
    if (is_process && !vforks) reclaim_ended_processes(thread);
    struct thread *child = vforks ? thread->calls.vfork_child : NULL;
    if (!child) {
        if (!(child = thread_create(thread->process))) return NULL;
        lookup_start(child);
    }
    if (vforks) thread->calls.vfork_child = child;

    memcpy(child->registers, thread->registers, sizeof child->registers);
    child->flags = thread->flags;
    child->rip = thread->rip;
    child->cursor = THREAD_JOURNAL;
    child->pending = child->woken = 0;
    child->fs_base = request->flags & CLONE_SETTLS ? request->tls : thread->fs_base;
    child->life.pid_namespace = thread->life.pid_namespace;
    child->calls =
        (struct thread_calls){.vforked = vforks,
                              .is_process = is_process,
                              .vfork_child = child->calls.vfork_child,
                              .waiting_parent = request->flags & CLONE_VFORK ? thread : NULL};
    child->signals = (struct thread_signals){.mask = thread->signals.mask,
                                             .stack = request->flags & CLONE_VFORK
                                                          ? thread->signals.stack
                                                          : (stack_t){.ss_flags = SS_DISABLE}};
    child->slot = (struct thread_slot){0};
    child->counting.model = vforks ? thread->counting.model : NULL;
    profile_inherit(child, thread);
    STORE_RELEASE(child->group, group_for(thread, child, request->flags));
    __atomic_store_n(&child->life.phase, PHASE_RUNNING, __ATOMIC_SEQ_CST);
    return child;
}

/* No lock is held across the call, which can wait for as long as the child or a userfaultfd likes.
 * The child gets each other thread's writes up to some moment, and abandons that one's locks. */
static long call_fork(struct thread *thread, const struct clone_request *request) {
    uint64_t fs_base = thread->fs_base;
    if (request->flags & CLONE_SETTLS) thread->fs_base = request->tls;
    long result = program_clone(thread, thread);
    thread->fs_base = fs_base;
    return result;
}

/* A vfork child may have been killed at any instruction, also in a vfork of its own. The memory of
 * that grandchild, which may live on, is then never used again. */
static void take_back_vfork_child(struct thread *child) {
    locks_abandon(child);
    if (child->calls.in_vfork) child->calls.vfork_child = NULL;
    child->calls.exited = true;
    STORE_RELEASE(child->life.phase, PHASE_GONE);
}

static long call_clone(struct thread *thread, struct thread *child) {
    bool vforks = child->calls.vforked; /* a thread may be gone by the time the call returns */
    long result = program_clone(thread, child);
    if (vforks)
        take_back_vfork_child(child);
    else if (result < 0)
        thread_destroy(thread->process, child->life.number);
    return result;
}

bool spawn(struct thread *thread) {
    struct clone_request request = read_request(thread);
    bool waits = request.flags & CLONE_VFORK;
    /* Another thread may install a handler meanwhile, but a parent in vfork must stay killable. */
    if (!block_signals(thread, waits ? thread->group->signals.caught : UINT64_MAX)) return false;

    struct thread *child = request.flags & CLONE_VM ? make_child(thread, &request) : thread;
    if (!child) {
        unblock_signals(thread);
        go_native(thread, NATIVE_MEMORY_LIMIT);
    }
    thread->calls.in_vfork = waits;
    long result = child == thread ? call_fork(thread, &request) : call_clone(thread, child);
    __atomic_store_n(&thread->life.phase, PHASE_RUNNING, __ATOMIC_SEQ_CST);
    thread->calls.in_vfork = false;
    thread->registers[RAX] = (uint64_t)result;
    step_past_call(thread);
    uint32_t reason = __atomic_load_n(&thread->group->leaving.reason, __ATOMIC_SEQ_CST);
    if (reason) leave_at_blocked_call(thread, reason);
    unblock_signals(thread);
    return true;
}

/* ---- The child ---- */

/* Only the thread that forked lives on. Its group and its model may lie in another's memory. */
static void start_after_fork(struct thread *thread) {
    struct process *process = thread->process;
    struct thread *other;
    for (uint32_t number = 0; (other = threads_next(process, &number));) {
        if (other == thread) continue;
        locks_abandon(other);
        other->calls.exited = true;
        other->life.phase = PHASE_GONE;
        other->life.end_futex = 0;
        other->process = process;
        if (!thread_holds(other, thread->group) && !thread_holds(other, thread->counting.model))
            thread_destroy(process, number);
    }
    thread_learn_ids(thread);
    thread->life.phase = PHASE_RUNNING;
    thread->calls = (struct thread_calls){.rseq_cs = thread->calls.rseq_cs};
    thread->slot = (struct thread_slot){0};
    thread->group->leaving = (struct group_leaving){0};
    thread->group->signals.uncaught_wake_signal = 0;
    code_forked(process);
    counting_forked(thread);
}

/* Only now may the parent's group leave without it: earlier, the child could have inherited the
 * program's own handlers. The first process of a new pid namespace can't see its parent. */
static void start_in_shared_memory(struct thread *child) {
    struct thread *parent = child->calls.waiting_parent;
    if (parent) STORE_RELEASE(parent->life.phase, PHASE_IN_SYSCALL);
    if (child->calls.is_process && KERNEL(SYS_getppid) == 0)
        child->life.pid_namespace = (uintptr_t)child;
    thread_settle(child);
    if (child->calls.is_process && !child->calls.vforked) thread_watch_for_end(child);
}

void spawn_child_starts(struct thread *child, uint64_t ticket) {
    child->registers[RAX] = 0;
    child->resume = 0;
    step_past_call(child);
    if (child->slot.shared)
        start_after_fork(child);
    else
        start_in_shared_memory(child);
    unblock_signals(child);
    if (ticket == CLONE_COOKIE) go_native_at_once(child, NATIVE_UNCOUNTED_TASK);
    if (LOAD_ACQUIRE(child->group->leaving.done)) go_native_at_once(child, NATIVE_NONE);
    counting_start_thread(child, ticket);
    thread_alert(child); /* its group may have begun to leave before it was in the list */
}
