/* Adds to each block the code that counts its instructions and writes its accesses down. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word);
