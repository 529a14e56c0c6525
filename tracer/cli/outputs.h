/* Everything that the user asked to have written. A failed output is said, and spares the rest. */
#pragma once

#include "report/compare/compare_gate.h"
#include "report/runs/run.h"
#include "tracer/cli/options.h"

struct outputs;

/* Refuses, before anything runs, a name that can't be written or is a saved run's that is being
 * loaded, and a mix that can't work. It leaves existing files as they are, and opens nothing that
 * would survive exec. */
struct outputs *outputs_create(const struct options *options, struct error *error);
void outputs_destroy(struct outputs *outputs);

/* Refuses a view that these events can't give, such as an unknown --sort key. Of `shape`, only
 * the events, the source and the scope need to be filled in. */
bool outputs_check_view(const struct outputs *outputs, const struct run *shape,
                        struct error *error);

/* While the command runs: its newest interval, or the tree so far. Both are flushed. */
void outputs_interval(struct outputs *outputs, const struct run *run);
void outputs_snapshot(struct outputs *outputs, const struct run *run);

/* An interval of a saved run. */
void outputs_past_interval(struct outputs *outputs, const struct run *run, size_t index);

/* After each repeat, numbered from 1: the files that are one to a run. False if any failed. */
bool outputs_save(struct outputs *outputs, const struct run *run, size_t repeat);

/* After the last: the text, of one run or the summary of several. False if it failed. */
bool outputs_report(struct outputs *outputs, struct run *const *runs, size_t count);
/* The text of --compare instead. */
bool outputs_comparison(struct outputs *outputs, const struct comparison *comparison,
                        const struct gates *gates);
