/* The text report's columns and cells, as JSON for js/cells.js. */
#pragma once

#include <jansson.h>

#include "report/table/columns.h"

struct html_columns {
    struct column *items;
    size_t count;
};

struct html_cells {
    const struct row_figures *summary;
    struct html_columns of_processes; /* for a process or a region */
    struct html_columns of_counts;    /* for a CPU, an interval, a thread or an exec */
    struct html_columns to_sum;       /* those, and then the counts behind their rates */
    struct html_columns of_breakdown; /* the parts of the estimated cycles, and the IPC; or none */
    struct count *tally;
    json_t *notes;  /* the cells' notes, for html_number_text */
    unsigned signs; /* enum sign: those that the cells so far have */
};

struct html_cells html_cells_begin(const struct row_figures *summary);
void html_cells_end(struct html_cells *cells);

json_t *html_columns_json(const struct html_cells *cells, const struct html_columns *columns);

/* One cell for each of the columns. */
json_t *html_cells_of(struct html_cells *cells, const struct html_columns *columns,
                      const struct figures *figures);
json_t *html_cells_of_counts(struct html_cells *cells, const struct html_columns *columns,
                             const struct count *counts);

/* Empties `cells->tally` for the caller to add to; the second function then gives its cells. */
struct count *html_cells_new_tally(struct html_cells *cells);
json_t *html_cells_of_tally(struct html_cells *cells, const struct html_columns *columns);
