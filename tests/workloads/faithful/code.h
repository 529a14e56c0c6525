/* What the probes of changing code share. code.c lists them all. */
#pragma once

#include "faithful.h"

enum { ADVICE_GUARD_INSTALL = 102 }; /* from Linux 6.13; for a file, from 6.15 */

/* Calls it, and prints its result, or the fault with its addresses as offsets from `code`. */
void try_to_call(char *code);

/* code_files.c */
void replaced_file(void);
void written_file(void);
void file_written_through_mapping(void);
void file_written_by_earlier_descriptor(void);
void file_opened_by_io_uring(void);
void truncated_file(void);
void file_with_hole(void);
void file_deleted_while_mapped(void);
void advised_file(void);
