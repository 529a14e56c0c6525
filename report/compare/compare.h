/* Two versions of one job, lined up: their metrics in pairs, and their processes matched. Each side
 * is one run or a set of repeats, and a process's id is that in its side's `repeats->tree`. */
#pragma once

#include "report/table/region_totals.h"

enum side { OLD, NEW, SIDES };
extern const char *const side_names[SIDES];

/* A metric that both sides have, with the same meaning. */
struct pair {
    const struct metric *metrics[SIDES];
};

struct comparison {
    struct row_figures *sides[SIDES];
    struct region_totals regions[SIDES];
    size_t *counterparts[SIDES]; /* by id: the id on the other side, or NO_MATCH */
    bool *by_order;              /* by the new side's id, as in match.h */
    struct pair *pairs;
    size_t pair_count;
    const struct pair *lead; /* what changes are ranked by; NULL if no count or time is shared */
    bool simulated, models_differ; /* both sides are simulated; and with different cache models */
};

/* Takes ownership of both sides. */
struct comparison *compare_create(struct row_figures *old, struct row_figures *new);
void compare_destroy(struct comparison *comparison);

/* By any name that metrics_find knows, on either side; or NULL. */
const struct pair *compare_find(const struct comparison *comparison, const char *name);

/* The other side's metric for the same event or rate, however it was typed there; or NULL. */
const struct metric *compare_counterpart(const struct comparison *comparison, enum side side,
                                         const struct metric *metric);

/* The program that a process ran: on the new side, if it is there. */
const char *compare_program(const struct comparison *comparison, enum side side, size_t id);

/* Whether the sides' cache models differ, and give this metric different meanings. */
bool compare_model_decides(const struct comparison *comparison, const struct metric *metric);
