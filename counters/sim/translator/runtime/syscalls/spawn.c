/* fork, vfork, clone and clone3. The new task stops for papitree before its first instruction, and
 * finds its ticket in rbx. Until it has set up GS and a signal stack, it can't run our handler, so
 * the signals that have one are blocked. */
#include <linux/sched.h>
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/runtime.h"

struct clone_request {
    uint64_t flags, tls;
};

/* If the arguments can't be read, the kernel will refuse them too. */
static struct clone_request read_request(const struct thread *thread) {
    const uint64_t *r = thread->registers;
    const struct clone_args *arguments = (const struct clone_args *)r[RDI];
    switch ((uint32_t)r[RAX]) {
    case SYS_vfork: return (struct clone_request){CLONE_VM | CLONE_VFORK, 0};
    case SYS_clone: return (struct clone_request){(uint32_t)r[RDI], r[R8]};
    case SYS_clone3:
        if (r[RSI] < CLONE_ARGS_SIZE_VER0 || !is_readable(r[RDI], CLONE_ARGS_SIZE_VER0)) break;
        return (struct clone_request){arguments->flags, arguments->tls};
    default: break;
    }
    return (struct clone_request){0, 0};
}

/* A vfork child runs while its parent waits, and is soon replaced. It borrows the parent's model,
 * and its memory is kept for the next one. */
static struct thread *make_child(struct thread *thread, struct clone_request request) {
    struct process *process = thread->process;
    bool vforks = (request.flags & (CLONE_VFORK | CLONE_SIGHAND)) == CLONE_VFORK;
    struct thread *child = vforks ? thread->vfork_child : NULL;
    bool fresh = !child;
    if (fresh && !(child = thread_create(process))) return NULL;
    if (vforks) thread->vfork_child = child;

    memcpy(child->registers, thread->registers, sizeof child->registers);
    child->flags = thread->flags;
    child->rip = thread->rip;
    child->cursor = THREAD_JOURNAL;
    child->log_end = child->profile.log;
    child->pending = 0;
    child->profile.depth = child->profile.known = 0;
    child->vforked = vforks;
    child->model = vforks ? thread->model : NULL;
    child->slot = NULL;
    child->fs_base = request.flags & CLONE_SETTLS ? request.tls : thread->fs_base;
    child->program_mask = thread->program_mask;
    if (request.flags & CLONE_VFORK) child->program_stack = thread->program_stack;

    lock_take(&process->lock, thread);
    child->group = request.flags & CLONE_SIGHAND ? thread->group : &child->own_group;
    if (child->group != thread->group) *child->group = *thread->group;
    child->phase = PHASE_RUNNING;
    if (fresh) {
        child->next = process->threads;
        process->threads = child;
    }
    lock_give(&process->lock);
    return child;
}

/* The child's copy of the runtime must not be half-way through a change. */
static long call_fork(struct thread *thread, struct clone_request request) {
    struct process *process = thread->process;
    uint64_t fs_base = thread->fs_base;
    if (request.flags & CLONE_SETTLS) thread->fs_base = request.tls;
    lock_take(&process->model_lock, thread);
    lock_take(&process->lock, thread);
    long result = program_clone(thread, thread);
    lock_give(&process->lock);
    lock_give(&process->model_lock);
    thread->fs_base = fs_base;
    return result;
}

static long call_clone(struct thread *thread, struct thread *child, struct clone_request request) {
    bool vforks = child->vforked; /* a thread may be gone by the time the call returns */
    if (request.flags & CLONE_VFORK) STORE_RELEASE(thread->phase, PHASE_IN_SYSCALL);
    long result = program_clone(thread, child);
    __atomic_store_n(&thread->phase, PHASE_RUNNING, __ATOMIC_SEQ_CST);
    if (vforks)
        STORE_RELEASE(child->phase, PHASE_GONE);
    else if (result < 0)
        thread_discard(thread, child);
    return result;
}

static void restore_mask(const struct thread *thread) {
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &thread->program_mask, 0, sizeof(uint64_t));
}

bool spawn(struct thread *thread) {
    struct clone_request request = read_request(thread);
    /* Another thread may install a handler meanwhile, but a parent in vfork must stay killable. */
    uint64_t signals = request.flags & CLONE_VFORK ? thread->group->caught : UINT64_MAX;
    if (!block_signals(thread, signals, &thread->program_mask)) return false;

    struct thread *child = request.flags & CLONE_VM ? make_child(thread, request) : thread;
    if (!child) {
        restore_mask(thread);
        go_native(thread, NATIVE_MEMORY_LIMIT);
    }
    long result = child == thread ? call_fork(thread, request) : call_clone(thread, child, request);
    thread->registers[RAX] = (uint64_t)result;
    step_past_call(thread);
    restore_mask(thread);
    uint32_t leaving = LOAD_ACQUIRE(thread->group->leaving);
    if (leaving) go_native_at_once(thread, leaving);
    return true;
}

/* Only the thread that forked lives on. */
static void clean_up_after_fork(struct thread *thread) {
    struct process *process = thread->process;
    process->lock = process->model_lock = (struct lock){0};
    for (struct thread *other = process->threads, *next; other; other = next) {
        next = other->next;
        if (other != thread && !thread_holds(other, thread->group) &&
            !thread_holds(other, thread->model))
            thread_destroy(other);
    }
    process->threads = thread;
    thread->next = thread->vfork_child = NULL;
    thread->vforked = false;
    thread->slot = NULL;
    model_enter(thread);
    model_forked(thread->model);
    model_leave(thread);
}

/* The threads that had begun to leave are not in a new group. */
static void forget_leaving(struct group *group) {
    group->leaving = group->left = group->finishing = 0;
}

void spawn_child_starts(struct thread *child, uint64_t ticket) {
    child->registers[RAX] = 0;
    child->resume = 0;
    step_past_call(child);
    if (child->slot) {
        clean_up_after_fork(child);
        forget_leaving(child->group);
    } else {
        thread_settle(child);
        if (child->group == &child->own_group) forget_leaving(child->group);
    }
    if (!child->model) {
        model_enter(child);
        child->model = model_thread_init(thread_model_memory(child), child->process->model);
        model_leave(child);
    }
    restore_mask(child);
    if (ticket == CLONE_COOKIE) go_native_at_once(child, NATIVE_UNCOUNTED_TASK);
    thread_take_slot(child, ticket);
    thread_alert(child); /* its group may have begun to leave before it was in the list */
}
