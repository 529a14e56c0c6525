/* --fail-above: a limit on how much a total may grow. */
#pragma once

#include "base/error.h"
#include "report/compare/compare.h"

struct gate {
    char *name;
    double limit_percent;

    /* Set by gate_judge. */
    enum { GATE_PASSED, GATE_TRIPPED, GATE_UNDECIDED } result;
    const struct pair *pair; /* with the change, unless undecided */
    struct change change;
    struct error why; /* if undecided */
};

struct gates {
    struct gate *items;
    size_t count;
};

/* Adds each EVENT=N% of a comma-separated list. */
bool gates_parse(struct gates *gates, const char *list, struct error *error);
void gates_destroy(struct gates *gates);

/* Undecided, and never passed, wherever the two totals are not of the same thing. */
void gate_judge(struct gate *gate, const struct comparison *comparison);
