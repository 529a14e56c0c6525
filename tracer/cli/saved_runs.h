/* The saved runs that --load and --compare are given. */
#pragma once

#include "report/runs/gather.h"

struct saved_runs {
    char **names; /* owned */
    size_t count;
    struct saved *saved; /* set by saved_runs_read */
    struct gathered gathered;
};

/* Adds a file, or "-", as it is. */
void saved_runs_add(struct saved_runs *set, const char *name);

/* Divides the operands of --compare between the old side and the new. Each of two operands may
 * stand for many files: a name with %n, a glob, or a folder. More than two must fall into two
 * groups, whose names are equal but for their last number. */
bool saved_runs_divide(char *const *operands, size_t count, struct saved_runs *old,
                       struct saved_runs *new, struct error *error);

/* In this order: read the files; merge the ranks, and refuse runs that don't belong together. */
bool saved_runs_read(struct saved_runs *set, struct error *error);
bool saved_runs_gather(struct saved_runs *set, struct error *error);

/* Of a zeroed set too, and after any failure. */
void saved_runs_destroy(struct saved_runs *set);
