/* How the user wants a run shown. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "report/runs/run.h"

#define ANY_DEPTH SIZE_MAX

struct view {
    bool threads, execs, subtree, by_program, all_rows, full_args;
    bool annotate, data, callees, critical_path;
    bool breakdown, working_set, contention;
    bool no_intervals;
    bool regions;     /* not an option: the text always has their rows */
    const char *sort; /* a column's key as typed, or NULL for the order of birth */
    size_t top;       /* 0 for a tree */
    size_t functions; /* to list for each process; 0 for the few that matter */
    size_t depth;     /* levels below the root, or ANY_DEPTH */
};

/* The whole tree, with no options. */
static const struct view view_plain = {.depth = ANY_DEPTH};

/* What the text is written to. */
struct screen {
    size_t width; /* 0 if it is not a terminal */
    bool color, utf8;
    size_t height; /* 0 if it is not known */
};

/* Refuses a view that a run of this shape can't give. It reads only the events and the scope. */
bool view_check(const struct run *shape, const struct view *view, struct error *error);
