/* Translating the program's code: what this folder offers to the rest of the tool. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"

/* Adds to a block the code that counts its instructions and writes its accesses to the journal. */
IRSB *instrument_block(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word);

/* Has each block translated once for the whole run, and again when its code changes. */
void translations_init(const char *store_path, bool sampling);

/* For a process that changes user, and so may no longer write code that the others run. */
void translations_stop_sharing(void);
