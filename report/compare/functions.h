/* The functions whose sampled events changed by more than sampling and noise explain. */
#pragma once

#include "report/compare/change.h"

struct function_change {
    char *name;          /* without the suffix of a compiler's clone; not escaped */
    const char *program; /* what its processes are called on the new side, if they are there */
    uint64_t samples[SIDES];
    struct change change; /* of the events in the function itself, as estimated from its samples */
};

struct function_changes {
    const struct pair *pair; /* the sampled event; NULL if functions can't be compared */
    char *why_not;           /* a sentence, if they can't although a side has stacks; else NULL */
    struct function_change *items; /* the largest difference first */
    size_t count;
};

struct function_changes function_changes_find(const struct comparison *comparison);
void function_changes_destroy(struct function_changes *changes);

/* The part of a function's name that is the same in every build: "f" for f.isra.0, and
 * "tool (no symbol)" for tool+0x9ad0. The caller frees it. */
char *function_lasting_name(const char *function);
