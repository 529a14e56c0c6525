/* The report's closing line, which names the row that has most of what the view goes by. */
#pragma once

#include "report/labels/label.h"
#include "report/table/row_figures.h"
#include "report/table/view.h"

enum { CONCLUSION_NAME_WIDTH = 40 };

struct conclusion {
    /* "Most L1d misses: cc1 gun.c (41202), 80% of all". Escaped, and the caller's to free. NULL if
     * there is only one process, or if most of the run was not counted. */
    char *text;
    size_t name_start, name_end; /* the bytes of `text` that name the row */
    size_t id;                   /* of that process; with --by-program, of the program's first */
};

/* Follows --sort, --by-program and --depth. */
struct conclusion conclusion_of(const struct row_figures *summary, const struct view *view,
                                enum charset charset);

/* A sentence to follow that line or to replace it: that most of the run was not counted, where
 * most of the cycles go, or that misses matter little. Plain ASCII, and the caller's to free; NULL
 * if there is none. */
char *conclusion_caveat(const struct row_figures *summary, const struct view *view);

/* A process in a sentence, given its label: "cc1 gun.c (41202)". The caller frees it. */
char *conclusion_name(const struct process *process, const char *label);
