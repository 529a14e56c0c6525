/* Sets up a new program, before its first instruction. boot.S calls both. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* On the program's stack. NULL if the runtime can't start, and the program then runs natively. */
struct thread *runtime_map(struct boot *boot, uint64_t reservation);
void runtime_start(struct thread *thread, const struct boot *boot);

#pragma GCC visibility pop
