/* What several saved runs amount to: repeats of one command, the ranks of one job, or both. */
#pragma once

#include "base/error.h"
#include "report/runs/run.h"

struct saved {
    const char *name; /* of its file, for messages */
    struct run *run;
};

struct gathered {
    struct run **repeats; /* in the order in which they ran; each is one run, or merged ranks */
    size_t count;
    bool merged;
};

/* Reorders `saved`, and borrows from its runs. Refuses runs that don't belong together. */
bool gather(struct saved *saved, size_t count, struct gathered *gathered, struct error *error);
void gather_destroy(struct gathered *gathered);
