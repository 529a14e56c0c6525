/* Starting other programs. Valgrind's own exec changes the environment, drops pending signals and
 * ends the process if the kernel refuses; and its vfork shares no memory. */
#pragma once

#include "counters/sim/valgrind/tool/machine.h"

void exec_init(void);

/* Valgrind takes the last signal for itself, and shows it as ignored. This answers a call of
 * rt_sigaction that only asks about it, and returns false for any other. */
bool exec_handle_last_signal(const struct call *call, long *result);

/* Makes a call of execve or execveat. Returns only if that fails, with minus the errno value. */
long exec_natively(ThreadId tid, const struct call *call);

/* posix_spawn's child reports a failed exec by writing to its parent's stack. These carry that
 * part of the stack back: the first two bracket a clone, and the last precedes any exit. */
void exec_before_clone(ThreadId tid, const struct call *call);
void exec_after_clone(long result);
void exec_before_exit(void);
