/* The functions that stand under a process's row. Each line starts with `indent`. */
#pragma once

#include <stdio.h>

#include "report/runs/run.h"
#include "report/table/view.h"

/* The top functions. Their leading source lines come from `annotated`, unless that is NULL. */
void text_profile(FILE *out, const struct profile *profile, const struct run *annotated,
                  const char *indent, const struct screen *screen);

/* The same for all of a run's processes together, without a heading. */
void text_profile_of_run(FILE *out, const struct run *run, const struct run *annotated,
                         const char *indent, const struct screen *screen);

void text_crash(FILE *out, const struct process *process, const char *indent,
                const struct screen *screen);
