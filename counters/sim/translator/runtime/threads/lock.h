/* Locks that survive their holder. A task that shares the memory without being a thread, such as a
 * vfork child, can be killed at any instruction, and the child of a fork has none of the other
 * threads. No lock may be held across a system call that can wait. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* True if the last holder never gave the lock back. What it guards may then be half-changed, and
 * the caller has to mend that, unless every state on the way is safe to use. */
bool lock_take(struct lock *lock, struct thread *thread);

/* Locks are given back in the opposite order. */
void lock_give(struct lock *lock, struct thread *thread);

/* Frees the locks of a thread that will never go on from where it stands. */
void locks_abandon(struct thread *thread);

#pragma GCC visibility pop
