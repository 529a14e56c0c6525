/* The system calls that make a task, and the one that ends a thread. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* fork, vfork, clone or clone3. False if it was not made, as a signal has to be delivered first. */
bool spawn(struct thread *thread);

/* exit(2). Returns only if a signal has to be delivered first. */
void exit_thread(struct thread *thread);

#pragma GCC visibility pop
