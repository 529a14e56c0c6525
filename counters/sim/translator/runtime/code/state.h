/* The part of the runtime's state that code.h looks after. */
#pragma once

#include "counters/sim/translator/protocol.h"
#include "counters/sim/translator/runtime/threads/state.h"

struct thread_code {
    uint64_t stale_start, stale_end; /* code that another thread has invalidated */
};

struct region {
    struct code_region code;
    uint32_t module; /* 0 if it is changeable, or from a file but not yet run */
    bool executed;
};

struct jump_entry {
    uint64_t key, host;
};

enum { MAX_REGIONS = 4096, CHANGEABLE_BITS = 16 };

struct process_code {
    struct lock lock;     /* for all below, and for what other threads write to a thread's tables */
    uint32_t retirements; /* as last seen in the cache */
    uint32_t region_count;
    struct region regions[MAX_REGIONS];                 /* in the order of their addresses */
    struct jump_entry changeable[1 << CHANGEABLE_BITS]; /* the latest units of changeable code */
};
