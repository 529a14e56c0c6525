/* The functions that stand under a process's row. Each line starts with `indent`. */
#pragma once

#include <stdio.h>

#include "report/figures/profile.h"
#include "report/table/view.h"

struct function_listing {
    FILE *out;
    const struct view *view;
    const struct screen *screen;
    const struct run *run;       /* has the events */
    const struct run *annotated; /* has the source lines; NULL to show none */
    const char *indent;
};

/* A process's top functions with their lines and data, under the number of samples if they are not
 * counted. */
void text_profile(const struct function_listing *listing, const struct process *process);

/* The top functions of several processes together, without the number of samples. */
void text_functions(const struct function_listing *listing, struct process_set processes);

void text_crash(FILE *out, const struct process *process, const char *indent,
                const struct screen *screen);
