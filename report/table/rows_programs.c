/* --by-program: a row for all the processes of each name. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_labels.h"
#include "report/runs/ranks.h"
#include "report/table/rows_build.h"

static const char *program_name(const struct run *tree, size_t id) {
    return distinct_labels_program(tree->processes[id]);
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
