/* Starts the command, or joins a process, and attaches ptrace. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "tracer/root.h"
#include "tracer/tasks.h"

struct launch {
    pid_t pid;
    int channel;
};

/* Forks a child that waits to exec the command, until launch_start or launch_destroy. */
bool launch_create(struct launch *launch, char *const *command, struct error *error);
void launch_start(const struct launch *launch);

/* Once the child is dead: the errno of its exec, or 0 if that did not fail. */
int launch_failure(const struct launch *launch);

/* Ends and reaps a child that was never started. */
void launch_cancel(const struct launch *launch);
void launch_destroy(struct launch *launch);

/* PTRACE_SEIZE, for a task and all that it goes on to make. There is no PTRACE_O_EXITKILL, so they
 * run on if papitree dies. */
bool launch_seize(pid_t tid, struct error *error);

/* join.c: attaches to a running process, of which `tid` is any thread, and to its descendants (-p).
 * Leaves them all stopped, for the event loop to count and resume. */
bool join_tree(pid_t tid, struct tasks *tasks, struct root *root, struct error *error);
