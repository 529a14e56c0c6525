#include "report/rows/rows.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/rows/rows_build.h"

struct rows *rows_create(const struct row_figures *summary, const struct view *view,
                         const struct screen *screen) {
    struct rows *rows = xcalloc(1, sizeof *rows);
    rows->summary = summary;
    rows->scratch = sums_create(summary);

    enum subject subject = view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES;
    struct builder builder = {rows, summary, view, {.metric = columns_lead(summary, subject)}};
    columns_sort_key(summary, subject, view, &builder.key);
    if (view->by_program)
        rows_build_programs(&builder);
    else
        rows_build_tree(&builder, screen);
    return rows;
}

void rows_destroy(struct rows *rows) {
    for (size_t i = 0; i < rows->count; i++) free(rows->items[i].sums);
    free(rows->items);
    free(rows->scratch);
    free(rows);
}
