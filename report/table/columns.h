/* Which columns a table has, what a row is worth in each, and how rows rank by one. */
#pragma once

#include "base/error.h"
#include "report/table/row_figures.h"
#include "report/table/view.h"

enum column_kind {
    COLUMN_METRIC,
    COLUMN_SHARE,  /* of the metric's total */
    COLUMN_SPREAD, /* of the metric, between repeats */
    COLUMN_VS_PARENT,
    COLUMN_NUMBER, /* a pid, a tid or a CPU's number */
    COLUMN_PROCESSES,
    COLUMN_COMMAND, /* only a sort key, since callers print the commands themselves */
};

/* A narrow terminal loses columns in this order. */
enum importance {
    SHOW_IF_ROOMY, /* and never in a pipe or a file */
    SHOW_BACKGROUND,
    SHOW_TIME,
    SHOW_COMPARISON,
    SHOW_SHARE,
    SHOW_ASKED_FOR,
    SHOW_ALWAYS,
};

struct column {
    enum column_kind kind;
    const char *heading;
    const struct metric *metric;
    enum importance importance;
};

/* What the lines of a table stand for. */
enum subject { SUBJECT_PROCESSES, SUBJECT_PROGRAMS, SUBJECT_CPUS, SUBJECT_INTERVAL };

/* What a row's cells are worked out from. */
struct figures {
    const struct count *sums;
    struct value parent_miss_rate; /* COUNT_EMPTY if it has no parent */
    long number;                   /* or NO_NUMBER */
    size_t processes;
    bool is_total;
};

enum { NO_NUMBER = -1 };

/* Whether the lines have counts, and not only time and memory. */
bool columns_have_counts(const struct row_figures *summary, enum subject subject);

/* Whether any line has a figure for the metric. */
bool column_was_counted(const struct row_figures *summary, enum subject subject,
                        const struct metric *metric);

/* For the kinds other than COLUMN_METRIC: whether such a table can have one, and the column. */
bool column_applies(const struct row_figures *summary, enum subject subject, enum column_kind kind);
struct column column_of_kind(const struct row_figures *summary, enum subject subject,
                             enum column_kind kind);

/* What SHARE is a share of and what --top ranks by, without --sort. */
const struct metric *columns_lead(const struct row_figures *summary, enum subject subject);

/* The same in a view. It is --sort's column if that adds up, and for a rate the event behind it:
 * L2 misses for L2 HIT, and cycles for IPC. */
const struct metric *columns_lead_of_view(const struct row_figures *summary, enum subject subject,
                                          const struct view *view);

/* The column of --sort. False if there is none, or if no row has a figure in it. */
bool columns_sort_key(const struct row_figures *summary, enum subject subject,
                      const struct view *view, struct column *column);

/* The column that a --sort key names. */
bool columns_find(const struct row_figures *summary, enum subject subject, const char *key,
                  struct column *column, struct error *error);

/* From left to right, ending with a NULL heading. The caller frees the array. */
struct column *columns_choose(const struct row_figures *summary, enum subject subject,
                              const struct view *view);

/* Its state is COUNT_EMPTY where the column doesn't apply to the line. */
struct value column_value(const struct row_figures *summary, const struct column *column,
                          const struct figures *figures);

/* What VS PARENT compares: the cost per instruction or, if `metrics->versus` is l1d-hit,
 * the L1d miss rate. COUNT_EMPTY if the run lacks its events. */
struct value columns_miss_rate(const struct row_figures *summary, const struct count *sums);

/* What a row is sorted by. The worst come first, then rates of few accesses, then rows that were
 * not counted. */
struct rank_key {
    int class;
    double key;
    const struct args *args; /* only for COLUMN_COMMAND */
    size_t index;            /* the caller's, which settles ties */
};

struct rank_key column_rank_key(const struct row_figures *summary, const struct column *column,
                                const struct figures *figures, const struct args *args,
                                size_t index);
void rank_keys_sort(struct rank_key *keys, size_t count);
