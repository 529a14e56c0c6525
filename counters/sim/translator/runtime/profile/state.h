/* The part of the runtime's state that profile.h looks after. */
#pragma once

#include "counters/sim/model/model.h"
#include "counters/sim/translator/runtime/threads/state.h"

struct log_entry {
    uint32_t cursor, kind;
    uint64_t sp, value, second_value, frame_pointer;
};

struct frame {
    uint64_t sp, return_address;
};

struct thread_profile {
    struct log_entry *log;
    struct frame *frames; /* a ring, in which the innermost MAX_FRAMES are known */
    uint64_t depth, known;
    struct model_sampler sampler;
    uint64_t gap, random;
    uint32_t batch_instructions;
    struct log_entry allocation; /* the call of an allocator that has not returned; or kind 0 */
};

struct process_profile {
    uint64_t log_offset; /* from struct thread */
    struct heap *heap;   /* with --data */
    struct lock heap_lock;
};
