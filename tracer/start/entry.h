/* A source that runs its own code in the tasks can join a running process only while all of that
 * process's threads are stopped. So each thread is held at its PTRACE_EVENT_STOP until the last has
 * come, and any other stop is followed by another PTRACE_INTERRUPT. */
#pragma once

#include "tracer/exec/exec.h"
#include "tracer/tasks.h"

/* For a task of a process that awaits entry, at such a stop. */
void entry_hold(struct task *task);

/* Hands each process whose threads are all held to the source, and resumes it. With `giving_up`,
 * the others go on uncounted. Returns whether any process still awaits entry. */
bool entry_advance(struct execs *execs, struct tasks *tasks, bool giving_up);
