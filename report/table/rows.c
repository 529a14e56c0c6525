#include "report/table/rows_build.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/runs/ranks.h"

static long number_of(const struct rows *rows, const struct row *row) {
    if (row->kind != ROW_PROCESS && row->kind != ROW_THREAD) return NO_NUMBER;
    const struct process *process = repeats_example(rows->sheet->repeats, row->id);
    if (ranks_is_branch(process)) return NO_NUMBER;
    return row->kind == ROW_THREAD ? process->threads[row->part].tid : process->pid;
}

struct figures rows_figures(const struct rows *rows, const struct row *row) {
    if (!row->sums) {
        sums_clear(rows->sheet, rows->scratch);
        if (row->kind == ROW_PROCESS)
            sums_add_process(rows->sheet, rows->scratch, row->id);
        else
            rows_sum_part(rows->sheet, rows->scratch, row);
    }
    return (struct figures){.sums = row->sums ? row->sums : rows->scratch,
                            .parent_miss_rate = row->parent_miss_rate,
                            .number = number_of(rows, row),
                            .processes = row->census.processes};
}

const struct args *rows_args(const struct rows *rows, const struct row *row) {
    const struct process *process = repeats_example(rows->sheet->repeats, row->id);
    return row->kind == ROW_EXEC ? process->execs[row->part].args : process->args;
}

struct census rows_census(const struct builder *builder, size_t id) {
    const struct process *process = repeats_example(builder->sheet->repeats, id);
    enum fate fate = repeats_fate(process);
    return (struct census){!ranks_is_branch(process), fate >= FATE_FAILED, fate == FATE_RUNNING};
}

void rows_add(struct builder *builder, struct row row) {
    *APPEND(builder->rows->items, builder->rows->count) = row;
}

void rows_add_in_order(struct builder *builder, const struct row *rows, size_t count) {
    struct place *places = xcalloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) places[i] = rows_place(builder, &rows[i], i);
    if (builder->view->sort) places_sort(places, count);
    for (size_t i = 0; i < count; i++) rows_add(builder, rows[places[i].index]);
    free(places);
}

void rows_absorb(const struct builder *builder, struct row *sum, const struct row *row) {
    if (!sum->sums) sum->sums = sums_create(builder->sheet);
    sums_add(builder->sheet, sum->sums, rows_figures(builder->rows, row).sums);
    sum->census.processes += row->census.processes;
    sum->census.failed += row->census.failed;
    sum->census.running += row->census.running;
}

struct place rows_place(const struct builder *builder, const struct row *row, size_t index) {
    struct figures figures = rows_figures(builder->rows, row);
    return column_place(builder->sheet, &builder->key, &figures, rows_args(builder->rows, row),
                        index);
}

struct rows *rows_create(const struct row_figures *sheet, const struct view *view,
                         const struct screen *screen) {
    struct rows *rows = xcalloc(1, sizeof *rows);
    rows->sheet = sheet;
    rows->scratch = sums_create(sheet);

    enum subject subject = view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES;
    struct builder builder = {rows, sheet, view, {.metric = columns_lead(sheet, subject)}};
    columns_sort_key(sheet, subject, view, &builder.key);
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
