/* What entry.S offers to C, and what it calls.
 *
 * Translated code calls the runtime through entry.S, which saves the program's registers in struct
 * thread and switches to a stack of ours. When handle_exit returns, they are loaded again. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

extern const char enter_ready[], enter_fault[], signal_trampoline[], signal_restorer[], halt[];
extern const char syscall_window[], syscall_done[], syscall_kicked[], syscall_aborted[];

/* Makes the system call that the thread's registers describe, with the program's stack pointer.
 * False if a signal came first, or asks for a restart. */
bool program_syscall(struct thread *thread);

/* The same as program_syscall, for clone and its like. The child goes on in spawn_child_starts. */
long program_clone(struct thread *thread, struct thread *child);

/* Loads the thread's registers, and then the frame for iretq that is in `scratch`. */
_Noreturn void jump_by_iret(void);

/* Goes on natively, at or after a syscall instruction, where rcx and r11 are free. `scratch` holds
 * the address, and then 0 or one more system call with three arguments, whose result is added to
 * rax unless it is an error. Before that call, sets the signal mask, if one is given. The
 * address is cleared at the end, for remove_simulator. */
_Noreturn void jump_to_call_site(struct thread *thread, const uint64_t *mask);

/* rt_sigreturn; and its work for the general registers alone, which it overwrites. */
_Noreturn void return_from_signal(const void *context);
_Noreturn void return_by_iret(uint64_t *registers);

/* Discards memory, in which the stack may lie, then ands `word` with `kept_bits`, then exits. */
_Noreturn void discard_and_exit(uint64_t start, uint64_t size, uint64_t status, uint64_t *word,
                                uint64_t kept_bits);

void handle_exit(struct thread *thread);

/* After a fault at `address`. `registers` are the CPU's, and the flags follow them. */
void handle_fault(struct thread *thread, uint64_t address, const uint64_t *registers);

void signal_arrives(int number, siginfo_t *info, void *context, struct thread *thread);
void spawn_child_starts(struct thread *child, uint64_t ticket);

#pragma GCC visibility pop
