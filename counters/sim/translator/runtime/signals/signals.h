/* The program's signal handlers, masks and signal stacks.
 *
 * For each signal that the program catches, the kernel has our handler, on a stack of ours. It can
 * run anywhere in translated code, where the program's state is not to be had. So it only holds the
 * signal, blocks the others and lowers the limit; the thread delivers it at its next check, which
 * is before any system call. A fault is delivered at once, by its point in the code cache.
 *
 * Masks, default actions and queues stay with the kernel. */
#pragma once

#include "counters/sim/translator/runtime/kernel/kernel.h"
#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

#define STACK_AUTODISARM (1U << 31) /* SS_AUTODISARM */

static inline uint64_t signal_bit(int number) {
    return 1ULL << (number - 1);
}

/* ---- signals.c: masks and signal stacks ---- */

/* For the first thread of a new program. */
void signals_start(struct thread *thread);

/* Blocks these signals too, and brings signals.mask up to date. False if one is then pending. */
bool block_signals(struct thread *thread, uint64_t signals);
void unblock_signals(const struct thread *thread);

/* The mask with which the thread waits in a system call: sigsuspend and its like bring their own.
 * The thread may be another. */
uint64_t mask_in_call(const struct thread *thread);

/* After the program's system call, if it was made. */
void signals_after_call(struct thread *thread);

/* Queues a signal that has been taken from the kernel again, for this thread. */
void signal_put_back(const struct thread *thread, const siginfo_t *info);

/* Takes one of these signals from the kernel's queues. False if none is pending. */
bool signal_take(uint64_t signals, siginfo_t *info);

long emulate_sigaltstack(struct thread *thread);
long set_program_stack(struct thread *thread, stack_t stack, uint64_t sp);
bool is_on_program_stack(const struct thread *thread, uint64_t sp);

/* ---- actions.c ---- */

long emulate_sigaction(struct thread *thread);

/* The handler that the program has last set. It needs no lock. */
struct action program_action(const struct group_signals *signals, int number);

/* What the kernel gets for a signal that we catch. */
struct action our_action(uint64_t flags);

/* The kernel has delivered a signal that the program is not to get now: undoes SA_RESETHAND. */
void rearm_handler(const struct thread *thread, int number);

/* In a process that was already running: puts our handler in the place of each of the program's. */
void adopt_actions(const struct thread *thread);

/* Gives a new handler group the actions of the thread's. */
void copy_actions(struct thread *thread, struct group_signals *copy);
void restore_program_handlers(const struct thread *thread);

/* ---- frames.c ---- */

/* Runs the pending signal's handler, in translation. */
_Noreturn void deliver_signal(struct thread *thread);

/* Returns only if a signal has to be delivered first. */
void emulate_sigreturn(struct thread *thread);

/* With all signals blocked: sets the program's registers, mask and signal stack in one step, and
 * runs it natively, beginning with the handler of any pending signal. Subtracts 1 from *finishing
 * just before that, unless it is NULL. */
_Noreturn void resume_natively(struct thread *thread, uint32_t *finishing);

/* resume_natively needs cpuid. This is for a program that is about to make that fault. */
void learn_xsave_sizes(struct process *process);

/* Really jumps to an address, with the program's registers, for the fault that it will cause. */
_Noreturn void jump_to_fault(struct thread *thread, uint64_t address);

#pragma GCC visibility pop
