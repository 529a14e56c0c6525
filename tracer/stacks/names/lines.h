/* Source lines and inlined functions from DWARF, in one pass over its units. */
#pragma once

#include "tracer/stacks/files/debug_info.h"
#include "tracer/stacks/names/query.h"

enum inlining {
    INLINING_SHOWN,  /* an inlined function is a frame */
    INLINING_HIDDEN, /* it only lends its line to the function that it is in */
};

/* The queries are sorted. */
void lines_find(struct run *run, struct debug_info *info, const struct queries *queries,
                enum inlining inlining);
