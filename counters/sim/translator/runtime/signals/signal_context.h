/* The frame that the kernel builds for a signal handler on x86-64. glibc's ucontext_t is longer. */
#pragma once

#include <sys/ucontext.h>

#include "counters/sim/translator/runtime/runtime.h"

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
    USER_CS = 0x33,
    USER_SS = 0x2b,
};

#define STACK_AUTODISARM (1U << 31) /* SS_AUTODISARM */
#define UNBLOCKABLE (signal_bit(SIGKILL) | signal_bit(SIGSTOP))
