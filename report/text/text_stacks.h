/* The functions that stand under a process's row. Each line starts with `indent`. */
#pragma once

#include <stdio.h>

#include "report/figures/profile.h"
#include "report/table/view.h"

struct function_listing {
    FILE *out;
    const struct view *view;
    const struct screen *screen;
    const struct run *annotated; /* has the source lines; NULL to show none */
    const char *indent;
};

/* A sampled process's number of samples, and its top functions with their lines and data. */
void text_profile(const struct function_listing *listing, const struct process *process);

/* The top functions of several processes together, without a heading. */
void text_functions(const struct function_listing *listing, struct process_set processes);

void text_crash(FILE *out, const struct process *process, const char *indent,
                const struct screen *screen);
