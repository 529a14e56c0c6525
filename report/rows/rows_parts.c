/* The rows under a process for --threads, --execs and its regions. */
#include <stdlib.h>

#include "base/memory.h"
#include "report/rows/rows_build.h"

static void add_threads(struct builder *builder, struct row row, size_t count) {
    struct row *threads = xcalloc(count, sizeof *threads);
    row.kind = ROW_THREAD;
    for (row.part = 0; row.part < count; row.part++) threads[row.part] = row;
    rows_add_in_order(builder, threads, count);
    free(threads);
}

static void add_execs(struct builder *builder, struct row row, size_t count) {
    row.kind = ROW_BEFORE_EXEC;
    const struct count *sums = rows_figures(builder->rows, &row).sums;
    const struct metrics *metrics = builder->summary->metrics;
    bool worked = false;
    for (size_t i = 0; i < metrics->event_count; i++)
        worked |= sums_mean(builder->summary, sums, &metrics->items[i]).number > 0;
    if (worked) rows_add(builder, row);
    row.kind = ROW_EXEC;
    for (row.part = 0; row.part < count; row.part++) rows_add(builder, row);
}

void rows_add_parts(struct builder *builder, struct row process, bool childless) {
    if (!builder->view->execs && !builder->view->threads && !builder->view->regions) return;
    const struct process *example = repeats_example(builder->summary->repeats, process.id);
    struct row part = {.id = process.id,
                       .depth = process.depth + 1,
                       .last = childless,
                       .parent_miss_rate = columns_miss_rate(
                           builder->summary, rows_figures(builder->rows, &process).sums)};
    if (builder->view->execs && example->exec_count) add_execs(builder, part, example->exec_count);
    if (builder->view->threads && example->thread_count > 1)
        add_threads(builder, part, example->thread_count);
    if (builder->view->regions) rows_add_regions(builder, part, &process.id, 1);
}
