/* Brings a thread out of a system call in which it sleeps, unnoticed by the program, so that it can
 * leave with the rest of its group. Otherwise the program's handlers would find it on our signal
 * stack, and with a rip of ours, from which nothing can be unwound.
 *
 * The wake-up is a signal that the sleeper does not block, for which our handler is set for a
 * moment. No thread of the group may be changing an action meanwhile. */
#pragma once

#include "counters/sim/translator/runtime/signals/signal_context.h"

#pragma GCC visibility push(hidden)

/* The signals to try, best first, from a `rank` of 0. 0 follows the last. */
int wake_up_candidate(int rank);

/* Whether the signal can be sent to the sleeper, and would run a handler in it. */
bool wake_up_would_reach(const struct thread *thread, const struct thread *sleeper, int number);

/* The first returns the kernel's action, which the second puts back. If `withdraw` is set, the
 * wake-ups that have not arrived are dropped. */
struct action wake_up_begin(struct thread *thread, int number);
void wake_up_end(struct thread *thread, int number, const struct action *action, bool withdraw);

bool wake_up_send(struct thread *sleeper, int number);

/* In our handler. The second sets signals.interruption. */
bool is_wake_up(const struct thread *thread, const siginfo_t *info);
void wake_up_arrives(struct thread *thread, struct signal_context *context);

/* Ends the handler as rt_sigreturn would, but that makes the kernel forget the restart block from
 * which restart_syscall(2) resumes a timed wait. */
_Noreturn void wake_up_return(struct signal_context *context);

/* For a thread that woke by itself, and has blocked all signals: drops its wake-up. */
void wake_up_discard(struct thread *thread);

#pragma GCC visibility pop
