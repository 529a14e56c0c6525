/* Labels for the rows of one table, such that different commands never get the same one. */
#pragma once

#include "report/labels/label.h"
#include "report/runs/run.h"

/* A width that asks for the whole command line, as --full-args does. */
#define LABEL_WHOLE SIZE_MAX

struct label_request {
    const struct args *args;
    const char *title, *cwd; /* each may be NULL */
    size_t width; /* 0 for a command that needs no label, but that the others must differ from */
    char *label;  /* the result: escaped, and the caller's to free; NULL if the width is 0 */
};

/* Each label is label_short's, unless that could be another command's too. Then it keeps what
 * differs: the words that the others lack, the shortest unique end of a path, or the working
 * directory, as in "cc1 db/mod6.c …" and "make all (in db)". */
void distinct_labels_fill(struct label_request *requests, size_t count, enum charset charset);

/* A label for each of a run's processes, by id. */
char **distinct_labels_of_run(const struct run *run, size_t width, enum charset charset);
void distinct_labels_free(char **labels, size_t count);

/* The label of one process, as it must be to differ from those of all the run's others. */
char *distinct_label_of(const struct run *run, size_t id, size_t width, enum charset charset);

/* A process's title, or else its program's name. Not escaped. */
const char *distinct_labels_program(const struct process *process);

/* What --by-program groups a process by: the same, without the end of a title that tells of one
 * client or task. "postgres: ann shop [local] SELECT" gives "postgres: ann shop". Not escaped, and
 * the caller's to free. */
char *distinct_labels_group(const struct process *process);
