/* Copies the source around the lines that lead a profile into the record, for --annotate. */
#pragma once

#include "report/runs/run.h"
#include "tracer/stacks/names/code.h"

struct source_lines;

struct source_lines *source_lines_create(struct run *run);
void source_lines_destroy(struct source_lines *sources);

/* Notes which lines a process's profile needs. */
void source_lines_want(struct source_lines *sources, const struct process *process,
                       const struct code *code);

/* Reads each file of which new lines are wanted: under `root`, or failing that under papitree's. */
void source_lines_read(struct source_lines *sources, const struct process_root *root);
