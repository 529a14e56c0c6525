/* The part of the runtime's state that profile.h looks after. */
#pragma once

#include "counters/sim/channel/task/sample_clock.h"
#include "counters/sim/translator/layout.h"
#include "counters/sim/translator/runtime/threads/state.h"

enum { LOG_ENTRIES = 4 * BATCH_INSTRUCTIONS };

struct log_entry {
    uint64_t cursor;
    uint32_t kind, unit;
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

struct call_graph {
    struct link *links, **buckets;
    uint32_t link_count, bucket_bits, edge_count;
    uint32_t ring; /* that has the last edge */
};

struct thread_functions {
    struct call_graph graph;
    struct model_cut *cuts;
    const struct log_entry **entries; /* that of the log for each cut */
    size_t cut_count;
    struct open_call *calls, *top; /* the first is no call */
    size_t inherited;              /* open calls of the parent's, until the first batch */
    uint64_t call_sp;              /* of a call whose callee is not known yet; or 0 */
    bool binds;                  /* the next unit is the dynamic loader's, and binds a PLT entry */
    uint32_t position;           /* where translated code last left for the runtime */
    uint32_t flaws;              /* enum edge_flaw */
    uint64_t before[SIM_COUNTS]; /* the tally at the batch's start */
    uint64_t last[MODEL_CUT_WORDS]; /* 1 + the counts that have been given to some function */
};

struct thread_profile {
    struct thread_functions functions;
    struct log_entry *log;
    struct shadow_stack stack;
    struct sample_clock clock;
    uint32_t batch_instructions;
    struct log_entry allocation; /* the call of an allocator that has not returned; or kind 0 */
};

struct process_profile {
    uint64_t log_offset, functions_offset; /* from struct thread */
    struct heap *heap;                     /* with --data */
    struct lock heap_lock;
};
