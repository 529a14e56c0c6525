/* A view of the processes as a list of rows: a tree, a ranking, or the sums of each program. */
#pragma once

#include "report/rows/row.h"

/* Only a terminal gets a long tree folded. */
struct rows *rows_create(const struct row_figures *summary, const struct view *view,
                         const struct screen *screen);
void rows_destroy(struct rows *rows);
