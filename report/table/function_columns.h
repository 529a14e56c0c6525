/* The figures that stand beside a counted function, in the text and on the page. */
#pragma once

#include "report/figures/function_list.h"
#include "report/table/cell.h"

enum { MOST_FUNCTION_COLUMNS = 8 };

struct function_columns {
    const struct metrics *metrics;
    const struct metric *items[MOST_FUNCTION_COLUMNS]; /* NULL stands for the number of calls */
    size_t count;
};

/* The event that ranks them; then the IPC and the parts of the breakdown if the run has those, and
 * else the instructions and the calls. */
struct function_columns function_columns_of(const struct run *run, const struct metrics *metrics);

/* Drops the last column, or first the last that is no part of the breakdown. */
void function_columns_drop(struct function_columns *columns);

const char *function_column_heading(const struct function_columns *columns, size_t column);

/* Empty for a row without counts. */
struct cell function_cell(const struct function_columns *columns, size_t column,
                          const struct function_row *row);
