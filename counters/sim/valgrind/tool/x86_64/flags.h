/* VEX keeps the guest's flags as an operation and its operands, in four registers. It writes them
 * before each access and each way out of a block, though they are hardly ever read there. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"

/* Turns the writes that nothing can read into no-ops. */
void flags_prune(IRSB *block);
