/* A figure as every report shows it, with the sign that says how far it can be trusted. */
#pragma once

#include "report/figures/quantity.h"
#include "report/table/columns.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_WARNING, STYLE_FAILURE };

/* The signs that a figure may have, each of which needs a note to explain it. */
enum sign {
    SIGN_ESTIMATED = 1,
    SIGN_PARTIAL = 2,
    SIGN_IMPOSSIBLE = 4,
    SIGN_NO_ACCESSES = 8,
    SIGN_SWAMPED = 16
};

struct cell {
    char text[sizeof(struct quantity) + 1]; /* ASCII; empty where the column doesn't apply */
    struct quantity error; /* under --fast: "0.2" points of a percentage, else "3%"; or empty */
    enum style style;
    unsigned sign; /* enum sign */
};

/* 98.7%, ~41.0k, *1.4G, !-3.0%, n/a, ~? or - */
struct cell cell_of_metric(const struct metric *metric, struct value value);
struct cell cell_of_column(const struct row_figures *summary, const struct column *column,
                           const struct figures *figures);
