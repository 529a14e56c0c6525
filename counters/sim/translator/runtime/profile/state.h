/* The part of the runtime's state that profile.h looks after. */
#pragma once

#include "counters/sim/channel/task/sample_clock.h"
#include "counters/sim/translator/runtime/threads/state.h"

struct log_entry {
    uint32_t cursor, kind;
    uint64_t sp, value, second_value, frame_pointer;
};

/* A call that has not returned. */
struct shadow_frame {
    uint64_t sp; /* where its return address is */
    uint64_t return_address;
    uint32_t linked; /* how many frames, from this one outwards, are known to share its stack */
    bool is_signal;
};

/* The first frame is no call. It lies above all that the thread's own stack will hold. */
struct shadow_stack {
    struct shadow_frame *frames, *top;
    bool switches; /* the thread has been seen to run on more than one stack */
};

struct thread_profile {
    struct log_entry *log;
    struct shadow_stack stack;
    struct sample_clock clock;
    uint32_t batch_instructions;
    struct log_entry allocation; /* the call of an allocator that has not returned; or kind 0 */
};

struct process_profile {
    uint64_t log_offset; /* from struct thread */
    struct heap *heap;   /* with --data */
    struct lock heap_lock;
};
