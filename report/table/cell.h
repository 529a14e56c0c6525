/* A figure as every report shows it, with the sign that says how far it can be trusted. */
#pragma once

#include "report/figures/quantity.h"
#include "report/table/columns.h"
#include "report/text/text_writer.h"

struct cell {
    char text[sizeof(struct quantity) + 1]; /* ASCII; empty where the column doesn't apply */
    enum style style;
    unsigned sign; /* enum sign */
};

/* 98.7%, ~41.0k, *1.4G, !-3.0%, n/a or - */
struct cell cell_of_metric(const struct metric *metric, struct value value);
struct cell cell_of_column(const struct row_figures *sheet, const struct column *column,
                           const struct figures *figures);
