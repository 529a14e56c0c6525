/* --by-program: a row for all the processes of each name. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/rows_build.h"
#include "report/runs/ranks.h"

static int compare_programs(const void *a, const void *b, void *names) {
    size_t x = *(const size_t *)a, y = *(const size_t *)b;
    int order = strcmp(((char **)names)[x], ((char **)names)[y]);
    return order ? order : (x > y) - (x < y);
}

struct program {
    struct row row;
    const size_t *ids;
    size_t id_count;
};

/* `ids` has room for every process, and the programs point into it. */
static size_t sum_programs(const struct builder *builder, size_t *ids, struct program **programs) {
    const struct run *tree = builder->summary->repeats->tree;
    size_t id_count = 0, count = 0;
    char **names = xcalloc(tree->process_count, sizeof *names);
    for (size_t id = 0; id < tree->process_count; id++)
        names[id] = distinct_labels_group(tree->processes[id]);
    for (size_t id = 0; id < tree->process_count; id++)
        if (!ranks_is_title(builder->summary->first,
                            repeats_example(builder->summary->repeats, id)))
            ids[id_count++] = id;
    qsort_r(ids, id_count, sizeof *ids, compare_programs, names);
    for (size_t i = 0; i < id_count; i++) {
        if (i == 0 || strcmp(names[ids[i - 1]], names[ids[i]]) != 0)
            *APPEND(*programs, count) =
                (struct program){{.kind = ROW_PROGRAM, .id = ids[i]}, &ids[i], 0};
        struct program *program = &(*programs)[count - 1];
        program->id_count++;
        rows_absorb(builder, &program->row,
                    &(struct row){.id = ids[i], .census = rows_census(builder, ids[i])});
    }
    distinct_labels_free(names, tree->process_count);
    return count;
}

void rows_build_programs(struct builder *builder) {
    struct program *programs = NULL;
    struct row others = {.kind = ROW_OTHERS};
    size_t *ids = xcalloc(builder->summary->repeats->tree->process_count, sizeof *ids);
    size_t count = sum_programs(builder, ids, &programs), top = builder->view->top;
    struct rank_key *keys = xcalloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) keys[i] = rows_rank_key(builder, &programs[i].row, i);
    rank_keys_sort(keys, count);
    for (size_t i = 0; i < count; i++) {
        struct program *program = &programs[keys[i].index];
        if (top && i >= top) {
            rows_absorb(builder, &others, &program->row);
            free(program->row.sums);
            continue;
        }
        rows_add(builder, program->row);
        if (builder->view->regions)
            rows_add_regions(builder, (struct row){.id = program->row.id, .depth = 1, .last = true},
                             program->ids, program->id_count);
    }
    if (others.sums) rows_add(builder, others);
    free(keys);
    free(programs);
    free(ids);
}
