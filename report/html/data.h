/* Runs and comparisons as the pages' scripts want them: every figure computed, and written as the
 * text writes it. The JSON is no format of its own: only the scripts of the same page read it. */
#pragma once

#include <stdio.h>

#include "report/compare/findings.h"
#include "report/figures/profile.h"
#include "report/html/cells.h"

/* Each writes one JSON object. */
void html_run_write(FILE *out, const struct run *run);
void html_comparison_write(FILE *out, const struct findings *findings, const struct view *view);

struct html_processes;

/* Borrows `cells`, which collects the notes and signs of the processes' figures. */
struct html_processes *html_processes_create(struct html_cells *cells);
void html_processes_destroy(struct html_processes *processes);
json_t *html_process(struct html_processes *processes, size_t id);

/* The processes' top functions with their source lines, and their data, for js/functions.js; NULL
 * if they have neither. `run_weight` is that of all the run's samples. */
json_t *html_profile(struct html_cells *cells, struct process_set processes, uint64_t run_weight);
/* The members "profile", the same for the whole run, and "programProfiles", each with a comma. A
 * profile that would only repeat one process's is left out. */
void html_profiles_write(FILE *out, struct html_cells *cells);

/* NULL for an empty stack. */
json_t *html_frames(const struct frame *frames, size_t count);

/* The member "calls", for js/run_flame.js, and a comma; nothing if the run has no samples. */
void html_calls_write(FILE *out, const struct run *run);
/* The same for js/comparison_flame.js. `pair` is the event that both sides sampled. */
void html_call_changes_write(FILE *out, const struct comparison *comparison,
                             const struct pair *pair);
