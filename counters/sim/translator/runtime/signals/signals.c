/* For each signal that the program catches, the kernel has our handler, on a stack of ours. It can
 * run anywhere in translated code, where the program's state is not to be had. So it only holds the
 * signal, blocks the others and lowers the limit; the thread delivers it at its next check, which
 * is before any system call. A fault is delivered at once, by its point in the code cache.
 *
 * Masks, default actions and queues stay with the kernel. */
#include <errno.h>
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/signals/signal_context.h"

enum { SET_SIZE = sizeof(uint64_t), LEAST_STACK_SIZE = 2048 /* the kernel's MINSIGSTKSZ */ };

/* The kernel kills a thread that faults with the signal blocked, so we never block these. */
#define FAULT_SIGNALS                                                                              \
    (signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) | signal_bit(SIGILL) |          \
     signal_bit(SIGTRAP))

static struct action *current_action(struct group *group, int number) {
    return &group->actions[number - 1][LOAD_ACQUIRE(group->current[number - 1])];
}

/* ---- Arrival ---- */

static void hold(struct thread *thread, const siginfo_t *info, struct signal_context *context) {
    const uint64_t *r = context->registers;
    struct held_signal *held = &thread->held;
    *held = (struct held_signal){
        .info = *info,
        .action = *current_action(thread->group, info->si_signo),
        .mask = context->mask,
        .base_mask = context->mask,
        .context_flags = context->flags,
        .segments = r[REG_CSGSFS],
        .error = r[REG_ERR],
        .trap = r[REG_TRAPNO],
        .fault_address = r[REG_CR2],
        .format = *(const struct frame_format *)(context->vector_state + FORMAT_OFFSET),
        .ended_syscall =
            r[REG_RIP] == (uintptr_t)syscall_done || r[REG_RIP] == (uintptr_t)syscall_kicked,
    };
    context->mask |= ~FAULT_SIGNALS;
    STORE_RELEASE(thread->pending, 1);
    thread_alert(thread);
}

/* The program may itself send a signal that looks like a fault, but only in a system call. */
static bool is_fault(const siginfo_t *info, uint64_t rip) {
    if (!(signal_bit(info->si_signo) & FAULT_SIGNALS) || info->si_code <= 0) return false;
    if (info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO) return false;
    if (info->si_signo == SIGTRAP && info->si_code != SI_KERNEL) return false;
    return rip != (uintptr_t)syscall_done;
}

static bool is_in_image(const struct process *process, uint64_t address) {
    return address - process->reservation < process->reservation_size;
}

/* While another signal is held, the instruction is simply run again after that one's handler. */
static void take_fault(struct thread *thread, const siginfo_t *info,
                       struct signal_context *context) {
    const struct process *process = thread->process;
    uint64_t *r = context->registers, host = r[REG_RIP];
    bool about_memory = info->si_signo == SIGSEGV || info->si_signo == SIGBUS;
    bool ours =
        !thread->probing && (host - (uintptr_t)process->cache >= process->cache_size ||
                             (about_memory && (is_in_image(process, (uintptr_t)info->si_addr) ||
                                               thread_holds(thread, info->si_addr))));
    if (thread->pending && info->si_signo == SIGTRAP) host--;
    if (!thread->pending && !ours) {
        hold(thread, info, context);
        thread->held.fault_flags = r[REG_EFL] & FLAG_RESUME;
    }
    if (host == 0 && !thread->probing) r[REG_RSP] = r[REG_R10]; /* see return_to_nowhere */
    r[REG_R10] = host;
    r[REG_RIP] = (uintptr_t)enter_fault;
}

void signal_arrives(int number, siginfo_t *info, void *frame, struct thread *thread) {
    struct signal_context *context = frame;
    uint64_t *rip = &context->registers[REG_RIP];
    if (is_fault(info, *rip)) {
        take_fault(thread, info, context);
        return;
    }
    if (thread->pending) { /* one of FAULT_SIGNALS, but sent: it goes back in the queue */
        context->mask |= signal_bit(number);
        KERNEL(SYS_rt_tgsigqueueinfo, KERNEL(SYS_getpid), KERNEL(SYS_gettid), number, info);
    } else {
        hold(thread, info, context);
    }
    if (*rip >= (uintptr_t)syscall_window && *rip < (uintptr_t)syscall_done)
        *rip = (uintptr_t)syscall_aborted;
}

bool block_signals(struct thread *thread, uint64_t signals, uint64_t *mask) {
    KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, &signals, mask, SET_SIZE);
    return !LOAD_ACQUIRE(thread->pending);
}

/* These calls wait with a mask of their own, which then also holds for the handler. The kernel has
 * just read it, so it can be read. */
void note_temporary_mask(struct thread *thread, uint64_t number) {
    enum { URING_EXTENDED = 8, URING_WAITS = 1, URING_REGISTERED = 64 };
    const uint64_t *r = thread->registers;
    uint64_t mask = 0;
    if (r[RAX] != (uint64_t)-EINTR) return;
    switch (number) {
    case SYS_rt_sigsuspend: mask = r[RDI]; break;
    case SYS_ppoll: mask = r[R10]; break;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: mask = r[R8]; break;
    case SYS_pselect6:
    case SYS_io_pgetevents: mask = r[R9] ? *(const uint64_t *)r[R9] : 0; break;
    case SYS_io_uring_enter:
        if ((r[R10] & (URING_WAITS | URING_REGISTERED)) != URING_WAITS) break;
        mask = r[R10] & URING_EXTENDED && r[R8] ? *(const uint64_t *)r[R8] : r[R8];
        break;
    default: break;
    }
    if (mask) thread->held.base_mask = *(const uint64_t *)mask;
}

/* ---- rt_sigaction ---- */

enum { OUR_FLAGS = SA_ONSTACK | SA_SIGINFO | ACTION_HAS_RESTORER };

/* The kernel's action as the program would have it. After SA_RESETHAND only the handler is gone. */
static struct action as_program_set_it(struct action real, const struct action *own) {
    if (real.restorer != (uintptr_t)signal_restorer) return real;
    return (struct action){
        .handler = real.handler == (uintptr_t)signal_trampoline ? own->handler : real.handler,
        .flags = (real.flags & ~(uint64_t)OUR_FLAGS) | (own->flags & OUR_FLAGS),
        .restorer = own->restorer,
        .mask = own->mask & ~UNBLOCKABLE,
    };
}

long emulate_sigaction(struct thread *thread) {
    const uint64_t *r = thread->registers;
    int number = (int)r[RDI];
    if (r[R10] != SET_SIZE) return -EINVAL;
    if (r[RSI] && !is_readable(r[RSI], sizeof(struct action))) return -EFAULT;
    if (number < 1 || number > SIGNAL_COUNT) return -EINVAL;
    struct action wanted = {0}, old;
    if (r[RSI]) wanted = *(const struct action *)r[RSI];

    struct group *group = thread->group;
    lock_take(&thread->process->lock, thread);
    struct action previous = *current_action(group, number);
    if (wanted.handler > (uintptr_t)SIG_IGN && !(signal_bit(number) & UNBLOCKABLE)) {
        uint8_t half = !group->current[number - 1];
        group->actions[number - 1][half] = wanted;
        STORE_RELEASE(group->current[number - 1], half);
        group->caught |= signal_bit(number);
        wanted = (struct action){(uintptr_t)signal_trampoline, wanted.flags | OUR_FLAGS,
                                 (uintptr_t)signal_restorer, UINT64_MAX};
    } else if (r[RSI]) {
        group->caught &= ~signal_bit(number);
    }
    long result = KERNEL(SYS_rt_sigaction, number, r[RSI] ? &wanted : NULL, &old, SET_SIZE);
    lock_give(&thread->process->lock);

    if (result != 0 || !r[RDX]) return result;
    if (!is_writable(r[RDX], sizeof old)) return -EFAULT;
    *(struct action *)r[RDX] = as_program_set_it(old, &previous);
    return 0;
}

void restore_program_handlers(struct thread *thread) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct action real;
        if (!(thread->group->caught & signal_bit(number)) ||
            KERNEL(SYS_rt_sigaction, number, 0, &real, SET_SIZE) != 0)
            continue;
        struct action own = as_program_set_it(real, current_action(thread->group, number));
        if (real.restorer == (uintptr_t)signal_restorer)
            KERNEL(SYS_rt_sigaction, number, &own, 0, SET_SIZE);
    }
}

/* ---- sigaltstack ---- */

bool is_on_program_stack(const struct thread *thread, uint64_t sp) {
    const stack_t *stack = &thread->program_stack;
    return !(stack->ss_flags & STACK_AUTODISARM) &&
           sp - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

long set_program_stack(struct thread *thread, stack_t stack) {
    unsigned mode = stack.ss_flags & ~STACK_AUTODISARM;
    if (is_on_program_stack(thread, thread->registers[RSP])) return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
    if (mode != SS_DISABLE && stack.ss_size < LEAST_STACK_SIZE) return -ENOMEM;
    thread->program_stack = mode == SS_DISABLE ? (stack_t){.ss_flags = stack.ss_flags} : stack;
    return 0;
}

long emulate_sigaltstack(struct thread *thread) {
    const uint64_t *r = thread->registers;
    stack_t old = thread->program_stack;
    unsigned state = !old.ss_size                          ? SS_DISABLE
                     : is_on_program_stack(thread, r[RSP]) ? SS_ONSTACK
                                                           : 0;
    old.ss_flags = (int)(state | (old.ss_flags & STACK_AUTODISARM));
    if (r[RDI] && !is_readable(r[RDI], sizeof old)) return -EFAULT;
    long result = r[RDI] ? set_program_stack(thread, *(const stack_t *)r[RDI]) : 0;
    if (result != 0 || !r[RSI]) return result;
    if (!is_writable(r[RSI], sizeof old)) return -EFAULT;
    *(stack_t *)r[RSI] = old;
    return 0;
}
