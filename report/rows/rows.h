/* A view of the processes as a list of rows: a tree, a ranking, or the sums of each program. */
#pragma once

#include "report/table/columns.h"

enum row_kind {
    ROW_PROCESS,
    ROW_PROGRAM,
    ROW_OTHERS, /* the sum of those that have no rows of their own */
    /* Parts of the process or program above: */
    ROW_THREAD,
    ROW_EXEC,
    ROW_BEFORE_EXEC,
    ROW_REGION,
};

/* The processes that a row stands for. */
struct census {
    size_t processes, failed, running;
};

struct row {
    enum row_kind kind;
    bool last;   /* among its siblings; for a part, its process has no children below it */
    size_t id;   /* of the process in the repeats' tree; for a program, of its first process */
    size_t part; /* the index of the thread or exec */
    const char *region; /* its name */
    double calls;       /* of the region; with repeats, their mean */
    size_t depth;
    struct census census;
    struct value parent_miss_rate;
    struct count *sums; /* NULL if they are simply those of the process or part */
};

struct rows {
    const struct row_figures *summary;
    struct row *items;
    size_t count;
    bool folded; /* rows were folded without being asked to */
    struct count *scratch;
};

/* Only a terminal gets a long tree folded. */
struct rows *rows_create(const struct row_figures *summary, const struct view *view,
                         const struct screen *screen);
void rows_destroy(struct rows *rows);

/* The result's sums are valid until the next call. */
struct figures rows_figures(const struct rows *rows, const struct row *row);

/* The command line that a row is called by. */
const struct args *rows_args(const struct rows *rows, const struct row *row);

/* What is unusual about a row: "exit 1", "released", "3 failed". */
struct marks {
    char text[320]; /* ASCII, separated by commas; empty if there are none */
    unsigned flags; /* enum process_flag: those that it names */
};

struct marks marks_of_row(const struct repeats *repeats, const struct row *row);
