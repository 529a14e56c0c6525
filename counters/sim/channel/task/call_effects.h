/* What a finished system call did to the program's memory, as far as the model cares. */
#pragma once

#include "counters/sim/model/model.h"

enum { MAX_CALL_EFFECTS = 3 };

struct finished_call {
    uint64_t number, arguments[6], result;
    /* Only if call_maps_file: the run has used the file's code before. */
    bool file_was_used;
    uint64_t file;         /* likewise: its call_file_number */
    uint64_t segment_size; /* only if call_attaches_segment */
    /* Transparent huge pages are enabled for every mapping on this machine. */
    bool always_huge;
};

/* Whether it is a successful mmap of a file. The descriptor is arguments[4]. */
bool call_maps_file(const struct finished_call *call);

/* Whether it is a successful shmat. */
bool call_attaches_segment(const struct finished_call *call);

/* What tells a file from others, from its stat(2). 0 for a device. */
uint64_t call_file_number(uint32_t mode, uint64_t device, uint64_t inode);
uint64_t call_segment_number(uint32_t shmid);

/* Returns how many changes there are, for model_change_memory. */
size_t call_effects(const struct finished_call *call,
                    struct memory_change changes[MAX_CALL_EFFECTS]);
