/* The index of a binary's .eh_frame: its .eh_frame_hdr, or one that is built for a static
 * executable, which has none. */
#pragma once

#include "base/eh_frame.h"
#include "tracer/stacks/files/object_file.h"

/* The index is empty if the binary has no .eh_frame. */
void unwind_table_load(struct eh_frame_index *table, struct object_file *binary);

/* Whether an address is in start-up code that has no FDE, as the dynamic loader's has none. */
bool unwind_table_is_entry(const struct eh_frame_index *table, struct object_file *binary,
                           uint64_t address);

/* Finds the start of the function that holds an address. */
bool unwind_table_find(const struct eh_frame_index *table, struct object_file *binary,
                       uint64_t address, uint64_t *start);

/* The same, or the entry point for start-up code, or failing those the address itself. */
uint64_t unwind_table_function(const struct eh_frame_index *table, struct object_file *binary,
                               uint64_t address);
