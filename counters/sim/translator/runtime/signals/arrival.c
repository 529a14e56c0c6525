/* Our handler, which the kernel runs for every signal that the program catches. */
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/signals/signal_context.h"
#include "counters/sim/translator/runtime/signals/wake_up.h"
#include "counters/sim/translator/runtime/threads/threads.h"

static void hold(struct thread *thread, const siginfo_t *info, struct signal_context *context) {
    const uint64_t *r = context->registers;
    const struct group_signals *signals = &thread->group->signals;
    bool caught = info->si_signo != LOAD_ACQUIRE(signals->uncaught_wake_signal);
    thread->signals.held = (struct held_signal){
        .info = *info,
        .action = caught ? program_action(signals, info->si_signo) : (struct action){0},
        .mask = context->mask,
        .base_mask = context->mask,
        .context_flags = context->flags,
        .segments = r[REG_CSGSFS],
        .error = r[REG_ERR],
        .trap = r[REG_TRAPNO],
        .fault_address = r[REG_CR2],
        .format = *format_of(context),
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

static bool is_own_fault(const struct thread *thread, const siginfo_t *info, uint64_t rip) {
    const struct process *process = thread->process;
    if (thread->signals.probing) return false;
    if (rip - (uintptr_t)process->cache >= process->cache_size) return true;
    return (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) &&
           ((uintptr_t)info->si_addr - process->reservation < process->reservation_size ||
            thread_holds(thread, info->si_addr));
}

/* While another signal is held, the instruction is simply run again after that one's handler. */
static void take_fault(struct thread *thread, const siginfo_t *info,
                       struct signal_context *context) {
    uint64_t *r = context->registers, rip = r[REG_RIP];
    if (thread->pending || is_own_fault(thread, info, rip)) {
        rearm_handler(thread, info->si_signo);
        if (thread->pending && info->si_signo == SIGTRAP) rip--; /* back into the int3 */
    } else {
        hold(thread, info, context);
        thread->signals.held.fault_flags = r[REG_EFL] & FLAG_RESUME;
    }
    if (rip == 0 && !thread->signals.probing) r[REG_RSP] = r[REG_R10]; /* see return_to_nowhere */
    r[REG_R10] = rip;
    r[REG_RIP] = (uintptr_t)enter_fault;
}

/* Some of our code expects to fault, and has a place to go on at. */
static bool fix_up_fault(const struct thread *thread, int number, uint64_t *rip) {
    const struct process *process = thread->process;
    if ((number != SIGSEGV && number != SIGBUS) || thread->signals.probing ||
        *rip - (uintptr_t)process->cache >= process->cache_size)
        return false;
    uint32_t fixup = cache_fault_fixup(process->cache, position_of(process, *rip));
    if (!fixup) return false;
    *rip = (uintptr_t)process->cache + fixup;
    rearm_handler(thread, number);
    return true;
}

void signal_arrives(int number, siginfo_t *info, void *frame, struct thread *thread) {
    struct signal_context *context = frame;
    uint64_t *rip = &context->registers[REG_RIP];
    if (is_fault(info, *rip)) {
        if (!fix_up_fault(thread, number, rip)) take_fault(thread, info, context);
        return;
    }
    bool wakes = is_wake_up(thread, info);
    if (wakes) {
        wake_up_arrives(thread, context);
    } else if (thread->pending) { /* one of FAULT_SIGNALS, but sent */
        context->mask |= signal_bit(number);
        rearm_handler(thread, number);
        signal_put_back(thread, info);
    } else {
        hold(thread, info, context);
    }
    if (*rip >= (uintptr_t)syscall_window && *rip < (uintptr_t)syscall_done)
        *rip = (uintptr_t)syscall_aborted;
    if (wakes) wake_up_return(context);
}
