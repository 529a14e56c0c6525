/* --fail-above: a limit on how much a total, or a region's figure, may grow. */
#pragma once

#include "base/error.h"
#include "report/compare/change.h"

struct gate {
    char *name;
    char *region; /* NULL for the whole run */
    double limit_percent;

    /* Set by gate_judge. */
    enum gate_result { GATE_PASSED, GATE_TRIPPED, GATE_UNDECIDED } result;
    struct change change; /* unless undecided */
    char *likely_cause;   /* if tripped, as from likely_cause_of */
    struct error why;     /* if undecided */
};

struct gates {
    struct gate *items;
    size_t count;
};

/* Adds each EVENT=N% or EVENT@REGION=N% of a comma-separated list. */
bool gates_parse(struct gates *gates, const char *list, struct error *error);
void gates_destroy(struct gates *gates);

/* Undecided, and never passed, wherever the two figures are not of the same thing. `obstacle` is
 * that of the warnings. */
void gate_judge(struct gate *gate, const struct comparison *comparison, const char *obstacle);

/* The worst result of any. */
enum gate_result gates_result(const struct gates *gates);

/* What, other than the program's own code, can explain a growth: sentences that name each cause and
 * its remedy, for the caller to free. NULL if none fits. */
char *likely_cause_of(const struct comparison *comparison, const struct change *change);
