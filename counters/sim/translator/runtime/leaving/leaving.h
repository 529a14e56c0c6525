/* The way out of the simulator, at any instruction: go_native.h, and this. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* As go_native_at_once, for a thread that has come back from the kernel. It stands after its
 * syscall instruction (at `target`) or, to make the call again, at it. */
_Noreturn void leave_at_call(struct thread *thread, enum native_reason reason);

#pragma GCC visibility pop
