/* Reads the guest's code ahead of a block, just far enough to tell whether the flags matter. */
#pragma once

#include "counters/sim/tool/core.h"

/* Whether the code at `address` sets all the arithmetic flags before anything can read them. If so,
 * the block being translated is discarded when that code changes. */
bool lookahead_overwrites_flags(Addr address);

bool lookahead_is_conditional_jump(Addr address);
