/* papitree stops when the command stops, as on Ctrl-Z, so that the shell's waitpid returns and it
 * shows its prompt. Times are on CLOCK_MONOTONIC. */
#pragma once

#include "tracer/root.h"
#include "tracer/tasks.h"

struct job_control {
    const struct root *root;
    int stop_signal;     /* while the root is in a group stop */
    uint64_t stopped_ns; /* since when */
};

/* The root was stopped by this signal, or with 0 continued. */
void job_control_root_stopped(struct job_control *control, int signal);

/* When to call job_control_stop_self if no task reports after `last_event_ns`; or NEVER. */
uint64_t job_control_stop_due(const struct job_control *control, uint64_t last_event_ns);

/* At that time: whether a task of the process group has yet to act on its own stop signal, so that
 * papitree should wait longer. */
bool job_control_must_wait(const struct job_control *control, const struct tasks *tasks);

/* Stops papitree with the root's stop signal, and returns when either is continued. */
void job_control_stop_self(struct job_control *control);
