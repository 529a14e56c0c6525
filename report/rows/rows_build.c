#include "report/rows/rows_build.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/runs/ranks.h"

struct census rows_census(const struct builder *builder, size_t id) {
    const struct process *process = repeats_example(builder->summary->repeats, id);
    enum fate fate = repeats_fate(process);
    return (struct census){!ranks_is_branch(process), fate >= FATE_FAILED, fate == FATE_RUNNING};
}

void rows_add(struct builder *builder, struct row row) {
    *APPEND(builder->rows->items, builder->rows->count) = row;
}

void rows_add_in_order(struct builder *builder, const struct row *rows, size_t count) {
    struct rank_key *keys = xcalloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) keys[i] = rows_rank_key(builder, &rows[i], i);
    if (builder->view->sort) rank_keys_sort(keys, count);
    for (size_t i = 0; i < count; i++) rows_add(builder, rows[keys[i].index]);
    free(keys);
}

void rows_absorb(const struct builder *builder, struct row *sum, const struct row *row) {
    if (!sum->sums) sum->sums = sums_create(builder->summary);
    sums_add(builder->summary, sum->sums, rows_figures(builder->rows, row).sums);
    sum->census.processes += row->census.processes;
    sum->census.failed += row->census.failed;
    sum->census.running += row->census.running;
}

struct rank_key rows_rank_key(const struct builder *builder, const struct row *row, size_t index) {
    struct figures figures = rows_figures(builder->rows, row);
    return column_rank_key(builder->summary, &builder->key, &figures, rows_args(builder->rows, row),
                           index);
}
