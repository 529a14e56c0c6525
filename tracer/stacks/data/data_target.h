/* Finds what a sampled address belongs to, from its data_place and the process's mappings. */
#pragma once

#include "tracer/stacks/unwind/address_space.h"

/* One allocation site, global, thread's stack or mapping. It is hashed as bytes, so it has no
 * padding, and whatever doesn't apply is 0. */
struct data_target {
    const char *name; /* as in a data_object */
    uint64_t start;   /* of a global or a mapping; for a stack, its stack_id */
    uint64_t bytes;   /* of a global or a mapping */
    uint32_t kind;    /* enum data_kind */
    uint32_t image;   /* left for the caller, to tell the programs of one process apart */
    uint32_t depth, places[ALLOCATION_FRAMES + 1]; /* the allocator's caller first */
};

/* `files` has the process's mappings of files that are not executable. */
struct data_target data_target_of_sample(const struct address_space *space, struct code_map *files,
                                         const struct sample *sample);
struct data_target data_target_of_site(const struct address_space *space,
                                       const struct allocation_site *site);
