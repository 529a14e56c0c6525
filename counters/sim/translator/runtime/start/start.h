/* The way in: before the first instruction of a new program, or in a process that is running. */
#pragma once

#include "counters/sim/translator/join_block.h"
#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Maps what a process needs but for its threads, or returns NULL. The second undoes what lies
 * outside the reservation. */
struct process *start_process(struct boot *boot, uint64_t reservation);
void abandon_process(struct process *process);

/* For joining.S. The first returns 0, and answers in the block. */
uint64_t join_prepare(struct join_block *block);
void join_thread(struct thread *thread);

/* For boot.S. The first runs on the program's stack. NULL if the runtime can't start, and the
 * program then runs natively. */
struct thread *runtime_map(struct boot *boot, uint64_t reservation);
void runtime_start(struct thread *thread, const struct boot *boot);

#pragma GCC visibility pop
