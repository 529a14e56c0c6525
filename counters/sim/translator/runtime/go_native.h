/* The way out of the simulator, which every layer may take. leaving/leaving.c has the code. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* The thread and the rest of its handler group go on natively from where they stand. The caller
 * holds no lock. The reason is NATIVE_NONE for a thread that only follows its group. */
_Noreturn void go_native(struct thread *thread, enum native_reason reason);

/* The same, without touching the journal, the model or the cache: they may be broken, or gone.
 * `rip` must be valid. */
_Noreturn void go_native_at_once(struct thread *thread, enum native_reason reason);

#pragma GCC visibility pop
