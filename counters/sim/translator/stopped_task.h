/* What papitree does to the registers of a simulated task in a ptrace stop. `thread` is the address
 * of the task's struct thread. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "counters/sim/translator/shared_cache.h"

/* The kernel's own results for a call that a signal or a stop has interrupted. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

/* Takes an enum gpr. */
unsigned long long *user_register(struct user_regs_struct *registers, unsigned gpr);

/* A stop makes epoll_wait and a few other calls fail with EINTR. This has the kernel restart such a
 * call instead, unless a handler runs first. It works for any task. */
void stopped_task_hide_interruption(pid_t tid);

bool stopped_task_is_stopped_or_gone(pid_t tid);

/* Whether the task has just been made by a simulated one. False with errno set if it is gone. */
bool stopped_task_awaits_ticket(pid_t tid);
bool stopped_task_give_ticket(pid_t tid, uint64_t ticket);

/* If the signal that it is about to get is a fault of the simulator's own, sends the task to go on
 * natively instead. */
bool stopped_task_rescue(pid_t tid, uint64_t thread, const struct cache_header *cache);

/* Gives it the registers that the program would have, for a signal that is about to end it. */
void stopped_task_show_program(pid_t tid, uint64_t thread, const struct cache_header *cache);

/* If it waits in a system call, has it come back to the runtime before that is restarted. */
void stopped_task_kick(pid_t tid, uint64_t thread);

/* At the stop for a signal that would kill. True if it is a fault that our code expects
 * (cache_fault_fixup), and the task has been moved on. */
bool stopped_task_fix_up(pid_t tid, uint64_t thread, const struct cache_header *cache);
