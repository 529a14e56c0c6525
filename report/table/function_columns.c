#include "report/table/function_columns.h"

#include <string.h>

struct function_columns function_columns_of(const struct run *run, const struct metrics *metrics) {
    const struct metric *lead = &metrics->items[function_list_event(run)];
    const struct metric *instructions = metrics_find(metrics, "instructions");
    const struct metric *ipc = metrics_find(metrics, "estimated-ipc");
    struct function_columns columns = {.metrics = metrics, .items = {lead}, .count = 1};
    if (!run->breakdown) {
        if (instructions && instructions != lead) columns.items[columns.count++] = instructions;
        columns.items[columns.count++] = NULL;
        return columns;
    }
    if (ipc) columns.items[columns.count++] = ipc;
    for (const struct metric *metric = metrics->rates; metric < metrics->end; metric++)
        if (metric->is_share && columns.count < MOST_FUNCTION_COLUMNS)
            columns.items[columns.count++] = metric;
    return columns;
}

void function_columns_drop(struct function_columns *columns) {
    size_t dropped = --columns->count;
    for (size_t i = 0; i <= columns->count; i++)
        if (!columns->items[i] || !columns->items[i]->is_share) dropped = i;
    for (size_t i = dropped; i < columns->count; i++) columns->items[i] = columns->items[i + 1];
}

const char *function_column_heading(const struct function_columns *columns, size_t column) {
    return columns->items[column] ? columns->items[column]->heading : "CALLS";
}

struct cell function_cell(const struct function_columns *columns, size_t column,
                          const struct function_row *row) {
    const struct metric *metric = columns->items[column];
    struct cell cell = {0};
    if (!row->counts) return cell;
    if (!metric) {
        stpcpy(cell.text, quantity_count((double)row->calls).text);
        return cell;
    }
    struct count *tally = tally_create(columns->metrics);
    tally_add_counts(columns->metrics, tally, row->counts);
    cell = cell_of_metric(metric, metric_value(metric, tally));
    free(tally);
    return cell;
}
