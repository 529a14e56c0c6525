#include "counters/sim/translator/runtime/signals/wake_up.h"

#include <errno.h>
#include <time.h>

#include "counters/sim/translator/runtime/entry.h"

enum { FIRST_REAL_TIME = 32, MOST_QUEUED = 4096 };

/* Sending one of these has an effect even where it is caught. */
#define JOB_CONTROL_SIGNALS                                                                        \
    (signal_bit(SIGCONT) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU))

/* glibc and musl keep the first real-time signals for themselves, and let no program block them.
 * Those below them come last, since one would merge with another that is pending. */
int wake_up_candidate(int rank) {
    return rank < SIGNAL_COUNT ? (FIRST_REAL_TIME - 1 + rank) % SIGNAL_COUNT + 1 : 0;
}

bool wake_up_would_reach(const struct thread *thread, const struct thread *sleeper, int number) {
    uint64_t unfit = UNBLOCKABLE | FAULT_SIGNALS | JOB_CONTROL_SIGNALS | mask_in_call(sleeper);
    return !(unfit & signal_bit(number)) &&
           sleeper->life.pid_namespace == thread->life.pid_namespace;
}

struct action wake_up_begin(struct thread *thread, int number) {
    struct action real = {0}, ours = our_action(SA_RESTART);
    KERNEL(SYS_rt_sigaction, number, 0, &real, SIGNAL_SET_SIZE);
    if (real.handler != ours.handler)
        STORE_RELEASE(thread->group->signals.uncaught_wake_signal, number);
    KERNEL(SYS_rt_sigaction, number, &ours, 0, SIGNAL_SET_SIZE);
    return real;
}

/* Ignoring a signal empties its queues. */
void wake_up_end(struct thread *thread, int number, const struct action *action, bool withdraw) {
    if (withdraw)
        KERNEL(SYS_rt_sigaction, number, &(struct action){.handler = (uintptr_t)SIG_IGN}, 0,
               SIGNAL_SET_SIZE);
    KERNEL(SYS_rt_sigaction, number, action, 0, SIGNAL_SET_SIZE);
    STORE_RELEASE(thread->group->signals.uncaught_wake_signal, 0);
}

bool wake_up_send(struct thread *sleeper, int number) {
    siginfo_t info = {.si_signo = number, .si_code = SI_QUEUE};
    info.si_ptr = sleeper;
    STORE_RELEASE(sleeper->signals.wake_signal, number);
    return KERNEL(SYS_rt_tgsigqueueinfo, sleeper->life.pid, sleeper->life.tid, number, &info) == 0;
}

bool is_wake_up(const struct thread *thread, const siginfo_t *info) {
    return info->si_code == SI_QUEUE && info->si_ptr == thread;
}

static bool is_futex_wait(const uint64_t *r) {
    uint32_t command = (uint32_t)r[RSI] & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

/* The calls that end with ERESTART_RESTARTBLOCK: restart_syscall(2) waits out the rest of their
 * time. */
static bool has_restart_block(const uint64_t *r, uint32_t number) {
    switch (number) {
    case SYS_nanosleep:
    case SYS_poll:
    case SYS_restart_syscall: return true;
    case SYS_clock_nanosleep: return !(r[RSI] & TIMER_ABSTIME);
    case SYS_futex: return is_futex_wait(r) && r[R10];
    default: return false;
    }
}

void wake_up_return(struct signal_context *context) {
    const struct frame_format *format = format_of(context);
    if (format_is_xsave(format))
        __asm__ volatile("xrstor64 (%0)"
                         :
                         : "r"(context->vector_state), "a"((uint32_t)format->features),
                           "d"((uint32_t)(format->features >> 32))
                         : "memory");
    else
        __asm__ volatile("fxrstor64 (%0)" : : "r"(context->vector_state) : "memory");
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &context->mask, 0, SIGNAL_SET_SIZE);
    return_by_iret(context->registers);
}

/* The syscall instruction leaves its end in rcx, which tells a call that the kernel has stepped
 * back to from one that has not begun. close(2) has done its work even when it is interrupted, and
 * the other futex operations restart after any handler. */
void wake_up_arrives(struct thread *thread, struct signal_context *context) {
    struct thread_signals *signals = &thread->signals;
    uint64_t *cpu = context->registers;
    uint32_t number = signals->call;
    signals->wake_signal = 0;
    STORE_RELEASE(thread->woken, 1);
    if (cpu[REG_RCX] != (uintptr_t)syscall_done) return;
    if (cpu[REG_RIP] == (uintptr_t)syscall_done - SYSCALL_LENGTH) {
        if (number != SYS_futex || is_futex_wait(thread->registers))
            signals->interruption = CALL_RESTARTABLE;
        return;
    }
    if (cpu[REG_RIP] != (uintptr_t)syscall_done && cpu[REG_RIP] != (uintptr_t)syscall_kicked)
        return;
    if (cpu[REG_RAX] != (uint64_t)-EINTR || number == SYS_close) {
        signals->interruption = CALL_RETURNED;
        return;
    }
    signals->interruption = CALL_FRAGILE;
    cpu[REG_RAX] = has_restart_block(thread->registers, number) ? SYS_restart_syscall : number;
    cpu[REG_RIP] = (uintptr_t)syscall_aborted;
}

/* A signal of the program's that is taken by mistake goes back behind the wake-up. */
void wake_up_discard(struct thread *thread) {
    int number = LOAD_ACQUIRE(thread->signals.wake_signal);
    siginfo_t info;
    for (int taken = 0; number && taken < MOST_QUEUED; taken++) {
        if (!signal_take(signal_bit(number), &info) || is_wake_up(thread, &info)) return;
        signal_put_back(thread, &info);
    }
}
