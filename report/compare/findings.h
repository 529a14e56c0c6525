/* All that a comparison found, in the order in which every format shows it. */
#pragma once

#include <stdio.h>

#include "report/compare/functions.h"
#include "report/compare/gate.h"
#include "report/compare/warnings.h"
#include "report/table/view.h"

/* A process or a region. */
struct finding {
    size_t ids[SIDES];                         /* of a process; NO_MATCH where it is missing */
    const struct region_total *regions[SIDES]; /* of a region; NULL where it is missing */
    /* Of a process on both sides, the figures that changed. Of a region, the leading one too. Of
     * what is on one side alone, only the leading one. */
    struct change *changes;
    size_t change_count;
    double size;  /* how much of the leading figure it gained or lost */
    size_t order; /* settles ties */
};

/* The largest first. */
struct finding_list {
    struct finding *items;
    size_t count;
};

struct findings {
    const struct comparison *comparison;
    const struct gates *gates;
    struct warnings warnings;
    struct change *totals;
    size_t total_count;
    struct finding_list regions, changed, unmatched[SIDES];
    struct function_changes functions;
    /* The numbers of matched processes: with figures, without any, and matched only by order. */
    size_t compared, without_figures, by_order;
    struct pair ranked_by; /* sorts processes; unlike other pairs, may be two different metrics */
};

/* Judges the gates, and borrows both arguments. */
struct findings *findings_create(const struct comparison *comparison, struct gates *gates);
void findings_destroy(struct findings *findings);

/* The process as one of that side's runs had it. */
const struct process *findings_process(const struct findings *findings,
                                       const struct finding *finding, enum side side);

/* Whether a matched process has another exit status or signal than before. */
bool findings_ended_otherwise(const struct findings *findings, const struct finding *finding);

/* Whether each side is one process, whose changes the totals have already shown. */
bool findings_repeat_totals(const struct findings *findings);

/* The comparison in each format. Of the view, only `all_rows` and `full_args` matter. */
void compare_write_text(FILE *out, const struct findings *findings, const struct view *view,
                        const struct screen *screen);
void compare_write_markdown(FILE *out, const struct findings *findings, const struct view *view);
void compare_write_json(FILE *out, const struct findings *findings, const struct view *view);
void compare_write_html(FILE *out, const struct findings *findings, const struct view *view);
