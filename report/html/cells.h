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
    struct count *tally;
    json_t *notes;  /* each cell's note once, with its number */
    unsigned signs; /* enum sign: those that the cells so far have */
};

struct html_cells html_cells_begin(const struct row_figures *summary);
void html_cells_end(struct html_cells *cells);

/* A string of `text`, which is escaped and freed. NULL gives NULL. */
json_t *html_text(char *text);

/* "L1d misses", "L1d hit rate" or "L1d misses per 1,000 instructions" */
json_t *html_metric_words(const struct metrics *metrics, const struct metric *metric);

json_t *html_columns_json(const struct html_cells *cells, const struct html_columns *columns);

/* One cell for each of the columns. */
json_t *html_cells_of(struct html_cells *cells, const struct html_columns *columns,
                      const struct figures *figures);
json_t *html_cells_of_counts(struct html_cells *cells, const struct html_columns *columns,
                             const struct count *counts);

/* Empties `cells->tally` for the caller to add to; the second function then gives its cells. */
struct count *html_cells_new_tally(struct html_cells *cells);
json_t *html_cells_of_tally(struct html_cells *cells, const struct html_columns *columns);

/* The notes that the cells so far refer to, by number. */
json_t *html_cells_notes(const struct html_cells *cells);
