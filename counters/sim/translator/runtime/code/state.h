/* The part of the runtime's state that code.h looks after. */
#pragma once

#include "counters/sim/translator/protocol.h"
#include "counters/sim/translator/runtime/threads/state.h"

/* Empty if `end` is 0. */
struct address_range {
    uint64_t start, end;
};

struct thread_code {
    struct address_range stale; /* its tables may still lead to translations of these addresses */
};

/* An executable mapping, or several adjacent ones if they are changeable. */
struct executable {
    struct code_region code;
    uint32_t module; /* 0 if it is changeable, or from a file but not yet run */
    bool executed;
};

/* An io_uring's submission queue, and the two mappings that hold it. */
struct uring {
    int fd;
    uint32_t flags, entries;
    uint32_t head_offset, tail_offset, array_offset; /* in `rings` */
    struct address_range rings, submissions;
};

enum { MAX_EXECUTABLES = 4096, MAX_URINGS = 256, UNIT_SET_BITS = 14, UNIT_WAYS = 16 };

struct process_code {
    struct lock lock;     /* for all below, and for what other threads write to a thread's tables */
    uint32_t retirements; /* as last seen in the cache */
    uint32_t request_waiters; /* not under the lock */
    bool has_execute_only;
    struct address_range invalidated; /* spans all the code that has ever been */
    uint32_t executable_count, uring_count, urings_made, user_words;
    /* A bit for each thread, by its number, that has to be told when code is invalidated. */
    uint64_t users[MAX_THREAD_BLOCKS * THREADS_PER_BLOCK / 64 + 1];
    struct executable executables[MAX_EXECUTABLES]; /* in the order of their addresses */
    struct uring urings[MAX_URINGS];
    _Alignas(64) uint32_t changeable_units[1 << UNIT_SET_BITS][UNIT_WAYS];
};
