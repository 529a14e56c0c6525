/* Collects each stop and death from the kernel, and acts on it. A ptrace request may always fail
 * because the task was killed; its death is then the next report of it. */
#pragma once

#include "tracer/exec/exec.h"
#include "tracer/root.h"
#include "tracer/schedule.h"
#include "tracer/signals/job_control.h"
#include "tracer/signals/signals.h"
#include "tracer/tasks.h"

struct follower {
    struct tasks *tasks;
    struct execs *execs;
    struct stacks *stacks;
    struct root *root;
    struct signals *signals;
    struct job_control *job_control;
    struct schedule *schedule;
    bool detaching;
};

/* Handles one report without blocking. False if there was none. */
bool follow_next(const struct follower *follower);

/* Stops every task with PTRACE_INTERRUPT. From then on follow_next detaches each at its next stop.
 */
void follow_begin_detach(struct follower *follower);

/* After a join: acts on stops until no process awaits entry (start/entry.h). */
void follow_entries(const struct follower *follower);
