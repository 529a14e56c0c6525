/* The part of the runtime's state that threads.h and lock.h look after. */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    uint32_t word; /* a futex: its owner's number, and the flags of lock.c */
    uint32_t waiters;
};

enum phase {
    PHASE_UNUSED,
    PHASE_RUNNING,
    PHASE_IN_SYSCALL, /* it looks at its group before it touches anything shared again */
    PHASE_WOKEN,      /* the same, and a thread that leaves has sent it a signal */
    PHASE_GONE,       /* it has exited, or has stopped running translated code for good */
};

enum { MAX_NESTED_LOCKS = 4 };

struct thread_life {
    uint32_t phase;
    uint32_t attention; /* there is a signal, stale code or a reason to leave */
    uint32_t number;    /* from 1: its place in the process's blocks */
    bool shrunk;        /* by thread_shrink */
    int pid, tid;
    uint64_t pid_namespace; /* equal in the threads whose ids mean the same */
    uint32_t lock_count;
    struct lock *locks[MAX_NESTED_LOCKS]; /* those that it holds, or is about to */

    /* A task that is no thread can exec or be killed while the memory lives on. The kernel then
     * marks this robust futex. */
    uint32_t end_futex;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

enum { THREADS_PER_BLOCK = 64, MAX_THREAD_BLOCKS = 1032 };

/* One mapping, with the memory of several threads. The first few blocks are smaller. */
struct thread_block {
    char *memory;
    uint64_t used; /* a bit for each thread */
};

struct process_threads {
    uint64_t reserved; /* the bytes that threads_reserve has given out */
    struct thread_block blocks[MAX_THREAD_BLOCKS];
};
