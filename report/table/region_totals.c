#include "report/table/region_totals.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct occurrence {
    const struct region *region;
    size_t run;
};

static int compare_occurrences(const void *left, const void *right) {
    const struct occurrence *a = left, *b = right;
    return strcmp(a->region->name, b->region->name);
}

static struct occurrence *list_by_name(const struct repeats *repeats, size_t *count) {
    struct occurrence *all = NULL;
    for (size_t run = 0; run < repeats->count; run++) {
        for (size_t id = 0; id < repeats->runs[run]->process_count; id++) {
            const struct process *process = repeats->runs[run]->processes[id];
            for (size_t i = 0; i < process->region_count; i++)
                *APPEND(all, *count) = (struct occurrence){&process->regions[i], run};
        }
    }
    if (all) qsort(all, *count, sizeof *all, compare_occurrences);
    return all;
}

struct region_totals region_totals_create(const struct row_figures *summary) {
    struct region_totals totals = {0};
    size_t count = 0;
    struct occurrence *all = list_by_name(summary->repeats, &count);
    for (size_t i = 0; i < count; i++) {
        const struct region *region = all[i].region;
        if (i == 0 || compare_occurrences(&all[i - 1], &all[i]) != 0)
            *APPEND(totals.items, totals.count) =
                (struct region_total){.name = region->name, .sums = sums_create(summary)};
        struct region_total *total = &totals.items[totals.count - 1];
        total->calls += (double)region->calls;
        tally_add_counts(summary->metrics, sums_of_run(summary, total->sums, all[i].run),
                         region->own);
    }
    for (size_t i = 0; i < totals.count; i++)
        totals.items[i].calls /= (double)summary->repeats->count;
    free(all);
    return totals;
}

void region_totals_destroy(struct region_totals *totals) {
    for (size_t i = 0; i < totals->count; i++) free(totals->items[i].sums);
    free(totals->items);
}

static int compare_name(const void *name, const void *total) {
    return strcmp(name, ((const struct region_total *)total)->name);
}

const struct region_total *region_totals_find(const struct region_totals *totals,
                                              const char *name) {
    if (!totals->count) return NULL;
    return bsearch(name, totals->items, totals->count, sizeof *totals->items, compare_name);
}
