/* The report for people. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "report/run.h"
#include "report/view.h"

/* Refuses a view that a run of this shape can't give. It reads only the events and the scope. */
bool text_check_view(const struct run *shape, const struct view *view, struct error *error);

/* One run, or the summary of several with the same events. The view must have passed the check. */
void text_write(FILE *out, struct run *const *runs, size_t count, const struct view *view,
                const struct screen *screen);

void text_write_interval(FILE *out, const struct run *run, size_t index, const struct view *view,
                         const struct screen *screen);
