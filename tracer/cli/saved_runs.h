/* The saved runs that --load and --compare are given. */
#pragma once

#include "report/runs/gather.h"

struct saved_runs {
    char **names; /* owned */
    size_t count;
    struct saved *saved; /* set by saved_runs_load, like `gathered` */
    struct gathered gathered;
};

/* Adds a file, or "-", as it is. */
void saved_runs_add(struct saved_runs *set, const char *name);

/* Divides the operands of --compare between the old side and the new. Each of two operands may
 * stand for many files: a name with %n, a glob, or a folder. More than two must fall into two
 * groups, whose names are equal but for their last number. */
bool saved_runs_divide(char *const *operands, size_t count, struct saved_runs *old,
                       struct saved_runs *new, struct error *error);

/* Reads the files, and refuses runs that don't belong together. */
bool saved_runs_load(struct saved_runs *set, struct error *error);

/* Of a zeroed set too, and after any failure. */
void saved_runs_destroy(struct saved_runs *set);
