/* The sorted index of a binary's .eh_frame, which has an entry for each function even when the
 * binary is stripped. */
#pragma once

#include "tracer/stacks/files/object_file.h"

/* As in .eh_frame_hdr: two addresses, relative to the table's base. */
struct unwind_entry {
    int32_t function, fde;
};

struct unwind_table {
    uint64_t base;
    size_t count;               /* 0 if the binary has no table */
    uint64_t address;           /* of the entries, if they are in the file */
    struct unwind_entry *built; /* for a static executable, which has no .eh_frame_hdr */
};

void unwind_table_load(struct unwind_table *table, struct object_file *binary);
void unwind_table_clear(struct unwind_table *table);

/* Whether an address is in start-up code that has no FDE, as the dynamic loader's has none. */
bool unwind_table_is_entry(const struct unwind_table *table, struct object_file *binary,
                           uint64_t address);

/* The start of the function that holds an address, or failing that the address itself. */
uint64_t unwind_table_function(const struct unwind_table *table, struct object_file *binary,
                               uint64_t address);
