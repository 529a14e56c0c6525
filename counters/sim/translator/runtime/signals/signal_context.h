/* The frame that the kernel builds for a signal handler on x86-64. glibc's ucontext_t is longer. */
#pragma once

#include <sys/ucontext.h>

#include "counters/sim/translator/runtime/signals/signals.h"

struct signal_context {
    uint64_t flags, link;
    stack_t stack;
    uint64_t registers[NGREG]; /* by REG_RAX and its like */
    uint64_t vector_state;     /* the address of an fxsave or xsave area */
    uint64_t reserved[8];
    uint64_t mask;
};

struct signal_frame {
    uint64_t restorer;
    struct signal_context context;
    siginfo_t info;
};

enum {
    FXSAVE_SIZE = 512,
    FORMAT_OFFSET = FXSAVE_SIZE - sizeof(struct frame_format),
    ACTION_HAS_RESTORER = 0x04000000, /* SA_RESTORER */
    XSAVE_START_MAGIC = 0x46505853,   /* FP_XSTATE_MAGIC1 */
    USER_CS = 0x33,
    USER_SS = 0x2b,
};

#define UNBLOCKABLE (signal_bit(SIGKILL) | signal_bit(SIGSTOP))

/* The kernel kills a thread that faults with the signal blocked, so we never block these while
 * translated code runs. */
#define FAULT_SIGNALS                                                                              \
    (signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) | signal_bit(SIGILL) |          \
     signal_bit(SIGTRAP))

static inline const struct frame_format *format_of(const struct signal_context *context) {
    return (const struct frame_format *)(context->vector_state + FORMAT_OFFSET);
}

/* Newer kernels write the magic number also on a CPU without XSAVE. */
static inline bool format_is_xsave(const struct frame_format *format) {
    return format->magic == XSAVE_START_MAGIC && format->state_size > FXSAVE_SIZE;
}
