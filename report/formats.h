/* Pure functions from a run to bytes. The caller checks the stream for errors. */
#pragma once

#include <stdio.h>

#include "report/runs/run.h"
#include "report/table/view.h"

void json_write(FILE *out, const struct run *run);
void csv_write(FILE *out, const struct run *run);
void html_write(FILE *out, const struct run *run);
void trace_write(FILE *out, const struct run *run);
void folded_write(FILE *out, const struct run *run);
void folded_write_merged(FILE *out, const struct run *run); /* without pids */
void callgrind_write(FILE *out, const struct run *run);

/* One run, or the summary of its repeats. The view must have passed its check. */
void markdown_write(FILE *out, struct run *const *runs, size_t count, const struct view *view);
void benchmark_write(FILE *out, struct run *const *runs, size_t count, const struct view *view);
