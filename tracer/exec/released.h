/* Programs that run untraced, because they need ptrace themselves or match --release. Inherited
 * counters give one row for each with all its descendants, and a pidfd tells when it ends. */
#pragma once

#include "tracer/counting/task_counts.h"
#include "tracer/exec/program.h"

struct released {
    const char *const *globs; /* the user's */
    size_t glob_count;
    bool *matched; /* for each glob */
    int epoll_fd;  /* readable when a program has ended; -1 until one is released */
    struct released_program *programs;
};

struct released released_create(const char *const *globs, size_t glob_count);
void released_destroy(struct released *released);

/* Whether the program at this exec stop is to be released. */
bool released_selects(struct released *released, const struct program *program,
                      const struct initial_stack *initial_stack);

/* Takes over the flushed counts of a task at its exec stop, which the caller then detaches. */
void released_add(struct released *released, struct task_counts *counts);

/* Takes the last readings of those that have ended. */
void released_collect(struct released *released);

/* The same for those that still run, whose rows stay flagged as running. */
void released_drop_all(struct released *released);

/* Whether `epoll_fd` will ever be readable again. */
bool released_awaited(const struct released *released);

void released_each(const struct released *released, void (*visit)(struct task_counts *));

/* Adds a notice for each glob that matched no program. */
void released_note_unmatched(const struct released *released, struct run *run);
