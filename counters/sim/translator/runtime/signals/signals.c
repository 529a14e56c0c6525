#include "counters/sim/translator/runtime/signals/signals.h"

#include <errno.h>
#include <time.h>

#include "counters/sim/translator/runtime/threads/threads.h"

enum {
    LEAST_STACK_SIZE = 2048, /* the kernel's MINSIGSTKSZ */
    URING_WAITS = 1,         /* IORING_ENTER_GETEVENTS */
    URING_EXTENDED = 8,      /* IORING_ENTER_EXT_ARG */
    URING_REGISTERED = 64,   /* IORING_ENTER_EXT_ARG_REG */
};

void signals_start(struct thread *thread) {
    thread->group = thread_own_group(thread);
    thread->signals.stack.ss_flags = SS_DISABLE;
    block_signals(thread, 0);
}

/* ---- Masks and queues ---- */

bool block_signals(struct thread *thread, uint64_t signals) {
    KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, &signals, &thread->signals.mask, SIGNAL_SET_SIZE);
    return !LOAD_ACQUIRE(thread->pending);
}

void unblock_signals(const struct thread *thread) {
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &thread->signals.mask, 0, SIGNAL_SET_SIZE);
}

static uint64_t read_word(uint64_t address, uint64_t otherwise) {
    return address && is_readable(address, sizeof(uint64_t)) ? *(const uint64_t *)address
                                                             : otherwise;
}

/* 0 if the call has no mask of its own. */
static uint64_t address_of_mask(const uint64_t *r, uint32_t number) {
    switch (number) {
    case SYS_rt_sigsuspend: return r[RDI];
    case SYS_ppoll: return r[R10];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return r[R8];
    case SYS_pselect6:
    case SYS_io_pgetevents: return read_word(r[R9], 0);
    case SYS_io_uring_enter:
        if ((r[R10] & (URING_WAITS | URING_REGISTERED)) != URING_WAITS) return 0;
        return r[R10] & URING_EXTENDED ? read_word(r[R8], 0) : r[R8];
    default: return 0;
    }
}

/* What sigtimedwait waits for never reaches a handler either. */
uint64_t mask_in_call(const struct thread *thread) {
    uint32_t number = thread->signals.call;
    const uint64_t *r = thread->registers;
    if (number == SYS_rt_sigtimedwait) return thread->signals.mask | read_word(r[RDI], 0);
    return read_word(address_of_mask(r, number), thread->signals.mask);
}

void signals_after_call(struct thread *thread) {
    uint32_t number = thread->signals.call;
    const uint64_t *r = thread->registers;
    struct held_signal *held = &thread->signals.held;
    if (number == SYS_rt_sigprocmask && r[RSI]) block_signals(thread, 0);
    if (thread->pending && held->ended_syscall && r[RAX] == (uint64_t)-EINTR)
        held->base_mask = read_word(address_of_mask(r, number), held->mask);
}

void signal_put_back(const struct thread *thread, const siginfo_t *info) {
    KERNEL(SYS_rt_tgsigqueueinfo, thread->life.pid, thread->life.tid, info->si_signo, info);
}

bool signal_take(uint64_t signals, siginfo_t *info) {
    return KERNEL(SYS_rt_sigtimedwait, &signals, info, &(struct timespec){0}, SIGNAL_SET_SIZE) > 0;
}

/* ---- sigaltstack ---- */

bool is_on_program_stack(const struct thread *thread, uint64_t sp) {
    const stack_t *stack = &thread->signals.stack;
    return !(stack->ss_flags & STACK_AUTODISARM) &&
           sp - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

long set_program_stack(struct thread *thread, stack_t stack, uint64_t sp) {
    unsigned mode = stack.ss_flags & ~STACK_AUTODISARM;
    if (is_on_program_stack(thread, sp)) return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
    if (mode != SS_DISABLE && stack.ss_size < LEAST_STACK_SIZE) return -ENOMEM;
    thread->signals.stack = mode == SS_DISABLE ? (stack_t){.ss_flags = stack.ss_flags} : stack;
    return 0;
}

long emulate_sigaltstack(struct thread *thread) {
    const uint64_t *r = thread->registers;
    stack_t old = thread->signals.stack;
    unsigned state = !old.ss_size                          ? SS_DISABLE
                     : is_on_program_stack(thread, r[RSP]) ? SS_ONSTACK
                                                           : 0;
    old.ss_flags = (int)(state | (old.ss_flags & STACK_AUTODISARM));
    if (r[RDI] && !is_readable(r[RDI], sizeof old)) return -EFAULT;
    long result = r[RDI] ? set_program_stack(thread, *(const stack_t *)r[RDI], r[RSP]) : 0;
    if (result != 0 || !r[RSI]) return result;
    if (!is_writable(r[RSI], sizeof old)) return -EFAULT;
    *(stack_t *)r[RSI] = old;
    return 0;
}
