/* The regions of a run, or of its repeats, each summed over all the processes that have its name.
 */
#pragma once

#include "report/table/row_figures.h"

struct region_total {
    const char *name;
    double calls;       /* the mean of the repeats */
    struct count *sums; /* as in row_figures.h */
};

struct region_totals {
    struct region_total *items; /* in strcmp's order */
    size_t count;
};

struct region_totals region_totals_create(const struct row_figures *summary);
void region_totals_destroy(struct region_totals *totals);

/* By its exact name; or NULL. */
const struct region_total *region_totals_find(const struct region_totals *totals, const char *name);
