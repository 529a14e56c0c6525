/* What stands in the last column of a table of processes or programs. */
#pragma once

#include "report/rows/rows.h"
#include "report/text/text_writer.h"

/* An escaped label for each row, within that row's width unless --full-args is on. No command gets
 * the label of a different one in the run, shown or not. Free them with distinct_labels_free. */
char **row_labels(const struct text_writer *writer, const struct rows *rows, const size_t *widths);
