/* The program's system calls. Nearly all go straight to the kernel, whatever their number. The
 * rest change its code, its signals or its threads, or would not work with the simulator there. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* For EXIT_SYSCALL. */
void handle_syscall(struct thread *thread);

static inline void note_rseq_area(struct thread *thread, uint64_t area) {
    thread->calls.rseq_cs = area ? (uint64_t *)(area + RSEQ_CS_OFFSET) : NULL;
}

static inline bool is_in_restartable_sequence(const struct thread *thread) {
    return thread->calls.rseq_cs && *thread->calls.rseq_cs;
}

#pragma GCC visibility pop
