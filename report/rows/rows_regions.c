/* The rows for the regions of papitree_region.h, under a process or a program. Regions of one name
 * are summed over processes, and correspond between repeats. */
#include <stdlib.h>

#include "base/hash_table.h"
#include "base/memory.h"
#include "report/rows/rows_build.h"

struct region_sum {
    struct row row;
    UT_hash_handle hh;
};

static void add_regions(const struct row_figures *summary, struct region_sum **table,
                        const struct row *model, const struct process *process, size_t run) {
    for (size_t i = 0; process && i < process->region_count; i++) {
        const struct region *region = &process->regions[i];
        struct region_sum *sum;
        HASH_FIND_STR(*table, region->name, sum);
        if (!sum) {
            sum = xcalloc(1, sizeof *sum);
            sum->row = *model;
            sum->row.kind = ROW_REGION;
            sum->row.region = region->name;
            sum->row.sums = sums_create(summary);
            HASH_ADD_KEYPTR(hh, *table, region->name, strlen(region->name), sum);
        }
        sum->row.calls += (double)region->calls / (double)summary->repeats->count;
        tally_add_counts(summary->metrics, sums_of_run(summary, sum->row.sums, run), region->own);
    }
}

void rows_add_regions(struct builder *builder, struct row model, const size_t *ids, size_t count) {
    const struct row_figures *summary = builder->summary;
    struct region_sum *table = NULL;
    for (size_t i = 0; i < count; i++)
        for (size_t run = 0; run < summary->repeats->count; run++)
            add_regions(summary, &table, &model, repeats_process(summary->repeats, ids[i], run),
                        run);
    if (!table) return;

    struct region_sum *sum = table;
    struct row *regions = NULL;
    size_t region_count = 0;
    HASH_CLEAR(hh, table);
    for (struct region_sum *next; sum; sum = next) {
        next = sum->hh.next;
        *APPEND(regions, region_count) = sum->row;
        free(sum);
    }
    rows_add_in_order(builder, regions, region_count);
    free(regions);
}
