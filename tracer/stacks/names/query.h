/* An address that needs a name. Files are slow to search, so each is asked about many at once. */
#pragma once

#include "report/runs/run.h"

/* What is known of one address. */
struct location {
    /* The function that the symbol table names. Where something was inlined, each frame's line is
     * that of its call to the next, and the last one's is the address's own. */
    struct frame frame;
    struct frame *inlined; /* outermost first; grows with APPEND */
    size_t inlined_count;
};

struct query {
    uint64_t address;
    uint64_t function_start;   /* finds a symbol that has no size; the address itself if unknown */
    struct location *location; /* gets whatever can be found, in texts that belong to the run */
};

struct queries {
    struct query *items; /* grows with APPEND */
    size_t count;
};

void queries_sort(struct queries *queries);

/* Of sorted queries, the index of the first at or above an address. */
size_t queries_from(const struct queries *queries, uint64_t address);
