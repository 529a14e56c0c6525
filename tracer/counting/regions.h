/* The regions that one thread has open. Each gets the difference between the thread's readings at
 * its end and at its begin, in the row that the process has for its path. */
#pragma once

#include "tracer/counting/task_counts.h"

/* A zeroed one has none open. */
struct regions {
    struct open_region *stack; /* the outermost first */
    size_t depth;
    size_t ignored; /* how many more are open, nested too deep */
    bool used;      /* the thread has begun or ended one itself */
};

/* The task is stopped, and `counts` are its own. */
void regions_begin(struct regions *regions, struct task_counts *counts, const char *name);
void regions_end(struct regions *regions, struct task_counts *counts, const char *name);

/* A forked child starts inside its creator's open regions. It gets a row for one only if it ends it
 * or begins another inside it, so that a call of system() in a region adds no row. */
void regions_inherit(struct regions *child, const struct regions *creator,
                     const struct recorder *recorder);

/* Adds to the record what the open regions have counted so far. */
void regions_flush(struct regions *regions, struct task_counts *counts);

/* At an exec or an exit: ends the open regions, each with a notice. */
void regions_end_all(struct regions *regions, struct task_counts *counts);

void regions_destroy(struct regions *regions);
