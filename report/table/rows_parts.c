/* The rows under a process for --threads, --execs and its regions. */
#include <stdlib.h>

#include "base/memory.h"
#include "report/table/rows_build.h"

/* What is left of a process's counts without those of its execs. */
static void add_before_exec(const struct metrics *metrics, struct count *tally,
                            const struct process *process) {
    struct count rest[MAX_EVENTS];
    for (size_t event = 0; event < metrics->event_count; event++) {
        rest[event] = process->own[event];
        for (size_t i = 0; i < process->exec_count; i++) {
            uint64_t part = process->execs[i].own[event].value;
            rest[event].value -= part < rest[event].value ? part : rest[event].value;
        }
    }
    tally_add_counts(metrics, tally, rest);
}

/* Between repeats, threads and execs correspond by their order. */
void rows_sum_part(const struct row_figures *sheet, struct count *sums, const struct row *row) {
    for (size_t run = 0; run < sheet->repeats->count; run++) {
        const struct process *process = repeats_process(sheet->repeats, row->id, run);
        struct count *tally = sums_of_run(sheet, sums, run);
        if (!process) continue;
        if (row->kind == ROW_BEFORE_EXEC) add_before_exec(sheet->metrics, tally, process);
        if (row->kind == ROW_THREAD && row->part < process->thread_count)
            tally_add_thread(sheet->metrics, tally, &process->threads[row->part]);
        if (row->kind == ROW_EXEC && row->part < process->exec_count)
            tally_add_counts(sheet->metrics, tally, process->execs[row->part].own);
    }
}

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
    const struct metrics *metrics = builder->sheet->metrics;
    bool worked = false;
    for (size_t i = 0; i < metrics->event_count; i++)
        worked |= sums_mean(builder->sheet, sums, &metrics->items[i]).number > 0;
    if (worked) rows_add(builder, row);
    row.kind = ROW_EXEC;
    for (row.part = 0; row.part < count; row.part++) rows_add(builder, row);
}

void rows_add_parts(struct builder *builder, struct row process, bool childless) {
    if (!builder->view->execs && !builder->view->threads && !builder->view->regions) return;
    const struct process *example = repeats_example(builder->sheet->repeats, process.id);
    struct row part = {.id = process.id,
                       .depth = process.depth + 1,
                       .last = childless,
                       .parent_miss_rate = columns_miss_rate(
                           builder->sheet, rows_figures(builder->rows, &process).sums)};
    if (builder->view->execs && example->exec_count) add_execs(builder, part, example->exec_count);
    if (builder->view->threads && example->thread_count > 1)
        add_threads(builder, part, example->thread_count);
    if (builder->view->regions) rows_add_regions(builder, part, &process.id, 1);
}
