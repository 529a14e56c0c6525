#include "report/rows_build.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/ranks.h"
#include "report/telling.h"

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
static void add_part(const struct sheet *sheet, struct count *sums, const struct row *row) {
    for (size_t run = 0; run < sheet->repeats->count; run++) {
        const struct process *process = repeats_process(sheet->repeats, row->id, run);
        struct count *tally = sums_of_run(sheet, sums, run);
        if (!process) continue;
        if (row->kind == ROW_BEFORE_EXEC) add_before_exec(sheet->metrics, tally, process);
        if (row->kind == ROW_THREAD && row->part < process->thread_count)
            tally_add_counts(sheet->metrics, tally, process->threads[row->part].own);
        if (row->kind == ROW_EXEC && row->part < process->exec_count)
            tally_add_counts(sheet->metrics, tally, process->execs[row->part].own);
    }
}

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
            add_part(rows->sheet, rows->scratch, row);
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

static void add_threads(struct builder *builder, struct row row, size_t count) {
    struct place *places = xcalloc(count, sizeof *places);
    row.kind = ROW_THREAD;
    for (row.part = 0; row.part < count; row.part++)
        places[row.part] = rows_place(builder, &row, row.part);
    if (builder->view->sort) places_sort(places, count);
    for (size_t i = 0; i < count; i++) {
        row.part = places[i].index;
        rows_add(builder, row);
    }
    free(places);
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
    if (!builder->view->execs && !builder->view->threads) return;
    const struct process *example = repeats_example(builder->sheet->repeats, process.id);
    struct row part = {.id = process.id,
                       .depth = process.depth + 1,
                       .last = childless,
                       .parent_miss_rate = columns_miss_rate(
                           builder->sheet, rows_figures(builder->rows, &process).sums)};
    if (builder->view->execs && example->exec_count) add_execs(builder, part, example->exec_count);
    if (builder->view->threads && example->thread_count > 1)
        add_threads(builder, part, example->thread_count);
}

static const char *program_name(const struct run *tree, size_t id) {
    const char *path = args_first(tree->processes[id]->args);
    return path ? telling_base_name(path) : "";
}

static int compare_programs(const void *a, const void *b, void *tree) {
    size_t x = *(const size_t *)a, y = *(const size_t *)b;
    int order = strcmp(program_name(tree, x), program_name(tree, y));
    return order ? order : (x > y) - (x < y);
}

static size_t sum_programs(const struct builder *builder, struct row **programs) {
    const struct run *tree = builder->sheet->repeats->tree;
    size_t *ids = xcalloc(tree->process_count, sizeof *ids), id_count = 0, count = 0;
    for (size_t id = 0; id < tree->process_count; id++)
        if (!ranks_is_title(builder->sheet->first, repeats_example(builder->sheet->repeats, id)))
            ids[id_count++] = id;
    qsort_r(ids, id_count, sizeof *ids, compare_programs, (void *)tree);
    for (size_t i = 0; i < id_count; i++) {
        if (i == 0 || strcmp(program_name(tree, ids[i - 1]), program_name(tree, ids[i])) != 0)
            *APPEND(*programs, count) = (struct row){.kind = ROW_PROGRAM, .id = ids[i]};
        rows_absorb(builder, &(*programs)[count - 1],
                    &(struct row){.id = ids[i], .census = rows_census(builder, ids[i])});
    }
    free(ids);
    return count;
}

void rows_build_programs(struct builder *builder) {
    struct row *programs = NULL, others = {.kind = ROW_OTHERS};
    size_t count = sum_programs(builder, &programs), top = builder->view->top;
    struct place *places = xcalloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) places[i] = rows_place(builder, &programs[i], i);
    places_sort(places, count);
    for (size_t i = 0; i < count; i++) {
        struct row *program = &programs[places[i].index];
        if (!top || i < top) {
            rows_add(builder, *program);
        } else {
            rows_absorb(builder, &others, program);
            free(program->sums);
        }
    }
    if (others.sums) rows_add(builder, others);
    free(places);
    free(programs);
}

struct rows *rows_create(const struct sheet *sheet, const struct view *view,
                         const struct screen *screen) {
    struct rows *rows = xcalloc(1, sizeof *rows);
    rows->sheet = sheet;
    rows->scratch = sums_create(sheet);

    enum subject subject = view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES;
    struct builder builder = {rows, sheet, view, {.metric = columns_lead(sheet, subject)}};
    if (view->sort) columns_find(sheet, subject, view->sort, &builder.key, &(struct error){0});
    if (sheet->first->scope != SCOPE_TREE && builder.key.metric->kind >= METRIC_COUNT)
        builder.key.metric = columns_lead(sheet, subject);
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
