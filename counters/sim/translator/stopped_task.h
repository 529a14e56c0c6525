/* What papitree does to the registers of a simulated task in a ptrace stop. `thread` is the address
 * of the task's struct thread. */
#pragma once

#include <sys/types.h>

#include "counters/sim/translator/shared_cache.h"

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
