/* The core keeps signals blocked and collects them with sigtimedwait, which makes no ptrace stop.
 * So the signal that papitree_region.h sends is delivered here, at once. */
#pragma once

#include "counters/sim/valgrind/tool/machine.h"

/* For rt_tgsigqueueinfo, once the counts are published. False if it is another signal. */
bool region_signal_send(const struct call *call, long *result);
