/* The part of the runtime's state that signals.h looks after. */
#pragma once

#include <signal.h>

#include "counters/sim/translator/runtime/threads/state.h"

enum { SIGNAL_COUNT = 64 };

/* As rt_sigaction takes it. */
struct action {
    uint64_t handler, flags, restorer, mask;
};

struct group_signals {
    struct lock lock; /* for changing an action */
    uint64_t caught;  /* the signals for which the program has set a handler */
    /* Our handler reads an action without the lock. A new one goes into the half that the version
     * does not name, and then the version grows. */
    uint32_t versions[SIGNAL_COUNT];
    struct action actions[SIGNAL_COUNT][2];
    int uncaught_wake_signal; /* one that has our handler only for the sake of wake_up.h; or 0 */
};

/* The software-reserved bytes of an fxsave area, in which the kernel describes a signal frame. */
struct frame_format {
    uint32_t magic, extended_size;
    uint64_t features;
    uint32_t state_size, padding[7];
};

/* A signal that the kernel has delivered to us, and that the program has yet to get. */
struct held_signal {
    siginfo_t info;
    struct action action;
    uint64_t mask; /* to restore when the handler returns */
    /* What the handler's mask is added to. It differs from `mask` in sigsuspend and its like. */
    uint64_t base_mask;
    uint64_t context_flags, segments, error, trap, fault_address, fault_flags;
    struct frame_format format;
    bool ended_syscall;
};

/* What a wake-up did to the system call in which it found the thread. */
enum interruption {
    CALL_UNDISTURBED,
    CALL_RESTARTABLE, /* to be made again, unless a handler without SA_RESTART runs first */
    CALL_FRAGILE,     /* to be made again, unless any handler runs first */
    CALL_RETURNED,    /* it has a result, which may be short of what was asked for */
};

struct thread_signals {
    bool probing;    /* it is jumping to `rip` itself, to get the real fault */
    uint64_t mask;   /* the program's, unless a signal is pending: see held.mask */
    stack_t stack;   /* what the program believes to be its sigaltstack */
    uint32_t call;   /* the number of the program's latest system call */
    int wake_signal; /* one that has been sent to it, and has not arrived */
    enum interruption interruption;
    struct held_signal held;
};

/* How large an xsave area is, from cpuid; or 0 until that is needed. */
struct process_signals {
    uint32_t xsave_size, xsave_size_without_tiles;
};
