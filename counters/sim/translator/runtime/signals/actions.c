/* rt_sigaction. The kernel keeps the flags that only it can act on, such as SA_RESTART and
 * SA_RESETHAND, beside our handler. */
#include <errno.h>

#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/signals/signal_context.h"
#include "counters/sim/translator/runtime/threads/lock.h"

enum { OUR_FLAGS = SA_ONSTACK | SA_SIGINFO | ACTION_HAS_RESTORER };

struct action program_action(const struct group_signals *signals, int number) {
    for (;;) {
        uint32_t version = LOAD_ACQUIRE(signals->versions[number - 1]);
        struct action action = signals->actions[number - 1][version % 2];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (LOAD_ACQUIRE(signals->versions[number - 1]) == version) return action;
    }
}

static void set_program_action(struct group_signals *signals, int number, struct action action) {
    uint32_t version = signals->versions[number - 1] + 1;
    signals->actions[number - 1][version % 2] = action;
    STORE_RELEASE(signals->versions[number - 1], version);
}

struct action our_action(uint64_t flags) {
    return (struct action){(uintptr_t)signal_trampoline, flags | OUR_FLAGS,
                           (uintptr_t)signal_restorer, UINT64_MAX};
}

/* After SA_RESETHAND only the handler is gone, so an action of ours is known by its restorer. */
static bool is_ours(const struct action *real) {
    return real->restorer == (uintptr_t)signal_restorer;
}

static struct action as_program_set_it(struct action real, struct action own) {
    if (!is_ours(&real)) return real;
    return (struct action){
        .handler = real.handler == (uintptr_t)signal_trampoline ? own.handler : real.handler,
        .flags = (real.flags & ~(uint64_t)OUR_FLAGS) | (own.flags & OUR_FLAGS),
        .restorer = own.restorer,
        .mask = own.mask & ~UNBLOCKABLE,
    };
}

long emulate_sigaction(struct thread *thread) {
    const uint64_t *r = thread->registers;
    int number = (int)r[RDI];
    if (r[R10] != SIGNAL_SET_SIZE) return -EINVAL;
    if (r[RSI] && !is_readable(r[RSI], sizeof(struct action))) return -EFAULT;
    if (number < 1 || number > SIGNAL_COUNT) return -EINVAL;
    struct action wanted = {0}, old;
    if (r[RSI]) wanted = *(const struct action *)r[RSI];

    struct group_signals *signals = &thread->group->signals;
    lock_take(&signals->lock, thread);
    struct action previous = program_action(signals, number);
    if (wanted.handler > (uintptr_t)SIG_IGN && !(signal_bit(number) & UNBLOCKABLE)) {
        set_program_action(signals, number, wanted);
        signals->caught |= signal_bit(number);
        wanted = our_action(wanted.flags);
    } else if (r[RSI]) {
        signals->caught &= ~signal_bit(number);
    }
    long result = KERNEL(SYS_rt_sigaction, number, r[RSI] ? &wanted : NULL, &old, SIGNAL_SET_SIZE);
    lock_give(&signals->lock, thread);

    if (result != 0 || !r[RDX]) return result;
    if (!is_writable(r[RDX], sizeof old)) return -EFAULT;
    *(struct action *)r[RDX] = as_program_set_it(old, previous);
    return 0;
}

void rearm_handler(const struct thread *thread, int number) {
    struct action real;
    if (!(program_action(&thread->group->signals, number).flags & SA_RESETHAND) ||
        KERNEL(SYS_rt_sigaction, number, 0, &real, SIGNAL_SET_SIZE) != 0 || !is_ours(&real))
        return;
    real.handler = (uintptr_t)signal_trampoline;
    KERNEL(SYS_rt_sigaction, number, &real, 0, SIGNAL_SET_SIZE);
}

void adopt_actions(const struct thread *thread) {
    struct group_signals *signals = &thread->group->signals;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct action action;
        if (KERNEL(SYS_rt_sigaction, number, 0, &action, SIGNAL_SET_SIZE) != 0 ||
            action.handler <= (uintptr_t)SIG_IGN)
            continue;
        set_program_action(signals, number, action);
        signals->caught |= signal_bit(number);
        action = our_action(action.flags);
        KERNEL(SYS_rt_sigaction, number, &action, 0, SIGNAL_SET_SIZE);
    }
}

void copy_actions(struct thread *thread, struct group_signals *copy) {
    struct group_signals *signals = &thread->group->signals;
    lock_take(&signals->lock, thread);
    *copy = *signals;
    lock_give(&signals->lock, thread);
    copy->lock = (struct lock){0};
}

/* `caught` is no guide here: fork copies the kernel's actions before it copies our memory. */
void restore_program_handlers(const struct thread *thread) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct action real, own = program_action(&thread->group->signals, number);
        if (!own.handler || KERNEL(SYS_rt_sigaction, number, 0, &real, SIGNAL_SET_SIZE) != 0 ||
            !is_ours(&real))
            continue;
        own = as_program_set_it(real, own);
        KERNEL(SYS_rt_sigaction, number, &own, 0, SIGNAL_SET_SIZE);
    }
}
