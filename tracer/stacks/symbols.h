/* Names addresses in one binary, all in a single pass over its symbols and its line tables. */
#pragma once

#include "report/runs/run.h"
#include "tracer/stacks/object_file.h"

struct symbol_query {
    uint64_t address;
    uint64_t function_start; /* finds a symbol that has no size; the address itself if unknown */
    struct frame *frame;     /* gets whichever of function, file and line can be found */
    bool in_crash;
};

/* Reorders the queries. The texts belong to the run. */
void symbols_resolve(struct run *run, const struct object_file *binary, const char *path,
                     struct symbol_query *queries, size_t count);
