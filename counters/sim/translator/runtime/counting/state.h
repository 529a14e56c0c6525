/* The part of the runtime's state that counting.h looks after. */
#pragma once

#include "counters/sim/model/windows/windows.h"
#include "counters/sim/translator/runtime/threads/state.h"

enum { VECTOR_STATE_SIZE = 2688 }; /* xsave's layout, up to the end of AVX-512's registers */

struct thread_counting {
    struct model_thread *model;
    struct mask_entry *masks; /* the log, which ends at THREAD_MASKS */
    uint64_t *path;           /* for --breakdown; it ends at THREAD_PATH */
    struct windows *windows;  /* with --fast */
    uint64_t page_faults;     /* the kernel's count, when the model was last told */
    bool skipped_last_batch;
    /* What bulk.c has counted without a record since the last flush. */
    uint64_t more_instructions, more_hits, swept_lines;
    bool vectors_saved;
    _Alignas(64) uint8_t vector_state[VECTOR_STATE_SIZE];
};

struct process_counting {
    struct model_process *model;
    uint64_t model_size;
    uint64_t thread_model_offset, masks_offset, path_offset,
        windows_offset; /* from struct thread */
    bool model_is_shared;
    struct lock model_lock;
};
