/* A function that changed, and the name by which both sides know it. */
#pragma once

#include "report/compare/change.h"

struct function_change {
    char *name; /* without the suffix of a compiler's clone; not escaped */
    char *via;  /* of a library's counted function: the user's that leads to the change; or NULL */
    const char *program; /* what its processes are called on the new side, if they are there */
    uint64_t samples[SIDES];
    struct change change; /* of the events in the function itself */
    double size;          /* what the list is ordered by */
};

struct function_changes {
    const struct pair *pair; /* the sampled event; NULL if functions can't be compared */
    bool counted;            /* they are compared by counts, and have no `samples` */
    char *why_not;           /* a sentence, if they can't although a side has stacks; else NULL */
    struct function_change *items; /* the largest difference first */
    size_t count;
};

/* "malloc via parse", with names that are cut to about `length`, unless that is SIZE_MAX. Not
 * escaped, and the caller's to free. */
char *function_change_name(const struct function_change *function, size_t length);

/* The part of a function's name that is the same in every build: "f" for f.isra.0, and
 * "tool (no symbol)" for tool+0x9ad0. The caller frees it. */
char *function_lasting_name(const char *function);

/* How much of the function's own name that is. */
size_t function_lasting_length(const char *function);
