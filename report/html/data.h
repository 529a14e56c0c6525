/* Runs and comparisons as the pages' scripts want them: every figure computed, and written as the
 * text writes it. The JSON is no format of its own: only the scripts of the same page read it. */
#pragma once

#include <stdio.h>

#include "report/compare/findings.h"
#include "report/html/cells.h"

/* Each writes one JSON object. */
void html_run_write(FILE *out, const struct run *run);
void html_comparison_write(FILE *out, const struct findings *findings, const struct view *view);

struct html_processes;

/* Borrows `cells`, which collects the notes and signs of the processes' figures. */
struct html_processes *html_processes_create(struct html_cells *cells);
void html_processes_destroy(struct html_processes *processes);
json_t *html_process(struct html_processes *processes, size_t id);

/* A process's top functions with their source lines, its data and its crash, for js/stacks.js. Each
 * gives NULL for a process that has none. */
json_t *html_profile(const struct run *run, const struct process *process);
json_t *html_data_objects(const struct process *process);
json_t *html_crash(const struct process *process);

/* The member "calls", for js/run_flame.js, and a comma; nothing if the run has no samples. */
void html_calls_write(FILE *out, const struct run *run);
