/* .gopclntab, by which Go's runtime walks and names its own stacks. It is there even in a stripped
 * program, and Go code has no .eh_frame. This reads the layout of Go 1.18 and later. */
#pragma once

#include "tracer/stacks/files/object_file.h"

/* Zeroed, it is empty. All are addresses in the binary's own tables, as below. */
struct go_table {
    uint64_t function_count, text, names, units, files, values, functions;
    bool has_start_lines; /* since Go 1.20 */
};

void go_table_load(struct go_table *table, struct object_file *binary);

struct go_frame {
    uint64_t function;
    uint32_t bytes;       /* between the stack pointer and the return address */
    bool outermost;       /* as runtime.goexit is */
    bool switches_stacks; /* as runtime.systemstack does, so that `bytes` is of no use */
};

/* Each is false for an address that is in no Go function. */
bool go_table_frame(const struct go_table *table, struct object_file *binary, uint64_t address,
                    struct go_frame *frame);

struct go_source {
    char function[1024], file[1024];
    int line; /* 0 if it is unknown */
};

bool go_table_source(const struct go_table *table, struct object_file *binary, uint64_t address,
                     struct go_source *source);
