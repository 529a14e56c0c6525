/* The way out of the simulator, at any instruction: go_native.h, and this. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* As go_native_at_once, for a thread that has come back from the kernel. It stands after its
 * syscall instruction or, to make the call again, at it. */
_Noreturn void leave_at_call(struct thread *thread, enum native_reason reason);

/* The same after block_signals. The program's handlers may be back already, so no signal may be let
 * in before the thread has left. */
_Noreturn void leave_at_blocked_call(struct thread *thread, enum native_reason reason);

/* When no thread needs them any more: unmaps the cache, the exchange, the model and the tables.
 * What is left is the runtime's code and a few pages for each thread. */
void unmap_simulator(struct process *process);

/* For borrowed_call, once papitree has seen every thread run natively: unmaps the rest, and returns
 * the size of the last part, which starts at `process`. 0 if some of it may still be in use. */
uint64_t remove_simulator(struct process *process);

#pragma GCC visibility pop
