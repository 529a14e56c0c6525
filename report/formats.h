/* From a run to bytes, and back. The caller checks the stream for errors. What is loaded keeps
 * every invariant that report/runs/run.h states. */
#pragma once

#include <stdio.h>

#include "base/error.h"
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

/* The report for people: one run, or the summary of several with the same events. The view must
 * have passed its check. */
void text_write(FILE *out, struct run *const *runs, size_t count, const struct view *view,
                const struct screen *screen);

void text_write_interval(FILE *out, const struct run *run, size_t index, const struct view *view,
                         const struct screen *screen);

/* Reads a file, a pipe, or standard input for "-". NULL on failure; the error names the file. */
struct run *load_file(const char *path, struct error *error);

/* The same from memory. */
struct run *load_text(const char *text, size_t size, struct error *error);
