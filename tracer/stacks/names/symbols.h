/* Names addresses in one pass over a binary's symbols. dwfl_module_addrinfo makes a pass for each
 * address, which takes seconds on a compiler. */
#pragma once

#include "tracer/stacks/files/debug_info.h"
#include "tracer/stacks/names/query.h"

/* The queries are sorted. */
void symbols_find_functions(struct run *run, const struct debug_info *info,
                            const struct object_file *binary, const struct queries *queries);

/* A variable, or a whole section for the bytes that no symbol covers. */
struct global {
    uint64_t start, size; /* as in the binary's own tables */
    const char *name;     /* belongs to the run; NULL until it has been looked up */
    char *symbol;
    size_t alias_rank;
};

/* Zeroed, it is empty. */
struct globals {
    struct global *variables, *sections; /* each in order of address */
    size_t variable_count, section_count;
};

/* `file_name` goes into the names of the sections. */
void globals_load(struct globals *globals, const struct debug_info *info,
                  const struct object_file *binary, const char *file_name);
void globals_clear(struct globals *globals);

/* NULL if the address is in no section. */
const struct global *globals_find(struct globals *globals, struct run *run, uint64_t address);
