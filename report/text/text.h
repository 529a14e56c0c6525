/* The report for people. */
#pragma once

#include <stdio.h>

#include "report/runs/run.h"
#include "report/table/view.h"

/* One run, or the summary of several with the same events. The view must have passed its check. */
void text_write(FILE *out, struct run *const *runs, size_t count, const struct view *view,
                const struct screen *screen);

void text_write_interval(FILE *out, const struct run *run, size_t index, const struct view *view,
                         const struct screen *screen);
