/* What a process has mapped as code. */
#pragma once

#include "tracer/stacks/code.h"

struct code_range {
    struct mapping mapping; /* its path is NULL for code that was made at run time */
    struct object *object;  /* found on first use */
};

/* Zeroed, it is empty. */
struct space {
    struct code_range *regions; /* in order of address */
    size_t count;
};

void space_clear(struct space *space);

/* The path is copied into the run. */
void space_map(struct space *space, struct run *run, const struct mapping *mapping);

/* Adds what /proc shows now, wherever the space has nothing yet. */
void space_fill(struct space *space, struct run *run, pid_t tid);

/* NULL if no code is there. Valid until the space changes. */
struct code_range *space_find(const struct space *space, uint64_t address);
