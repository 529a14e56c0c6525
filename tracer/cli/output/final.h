/* What is written while no task is traced, and so may wait for its reader. An output that fails is
 * reported on stderr, and costs no other. Each function that returns false has done that. */
#pragma once

#include "report/compare/findings.h"
#include "tracer/cli/output/outputs.h"

/* The intervals of a saved run, as text. */
void final_intervals(struct outputs *outputs, const struct run *run);

/* After each repeat, numbered from 1: the files that hold one run each. */
bool final_save(struct outputs *outputs, const struct run *run, size_t repeat);

/* After the last: the reports on one run, or the summary of several. */
bool final_report(struct outputs *outputs, struct run *const *runs, size_t count);

bool final_comparison(struct outputs *outputs, const struct findings *findings);
