/* The sections of the text report, in their order. */
#pragma once

#include "report/figures/quantity.h"
#include "report/rows/rows.h"
#include "report/text/text_writer.h"

/* In a pipe or a file, commands are shortened to this. */
enum { TEXT_COMMAND_WIDTH = 56 };

/* A line of `before`, the command and its facts. */
void text_title(const struct text_writer *writer, const char *before);
/* "exit 0, 1.46 s, 34 processes" */
void text_facts(FILE *out, const struct row_figures *summary);
/* "Counted by PAPI, user mode", and a line for the windows if it has any */
void text_method(const struct text_writer *writer);
void text_processes(struct text_writer *writer);
void text_critical_path(struct text_writer *writer);
void text_cpus(struct text_writer *writer);
void text_spread(const struct text_writer *writer);
void text_notes(struct text_writer *writer);

/* " (4120)", to follow a process's name. A branch has no pid. */
struct quantity text_pid(const struct process *process);

/* The columns that a command may have on a line of which `taken` are used. */
size_t text_room(const struct text_writer *writer, size_t taken, size_t least);

/* A command in `width` columns, or whole with --full-args. The caller frees it. */
char *text_command(const struct text_writer *writer, const struct args *args, size_t width);

/* The last column of a table: an escaped label for each row, within that row's width unless
 * --full-args is on. No command gets the label of a different one in the run, shown or not. Free
 * them with distinct_labels_free. */
char **row_labels(const struct text_writer *writer, const struct rows *rows, const size_t *widths);

/* The data that the cost falls on, and why; nothing without --data. Lines start with `indent`. */
void text_data(const struct text_writer *writer, const struct process *process, const char *indent);
void text_data_of_run(const struct text_writer *writer, const struct run *run, const char *indent);
