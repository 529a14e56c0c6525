/* papitree stands where the command would: signals sent to it go on to the command, and it stops
 * when the command stops, so that the shell sees what it would see. */
#pragma once

#include "tracer/supervisor.h"

/* Opens `signal_fd`. SIGINT and SIGUSR1 stay blocked after signals_close, so that an impatient
 * second Ctrl-C doesn't cost the report. */
bool signals_open(struct supervisor *supervisor, struct error *error);
void signals_close(struct supervisor *supervisor);

/* Whether Ctrl-C, or another signal that asks papitree to finish, has yet to be acted on. */
bool signals_interrupt_waits(void);

/* Acts on the signals that have come. Returns whether the tree so far was asked for. */
bool signals_receive(struct supervisor *supervisor);

/* At a signal stop in the root. True for a signal that we relayed although the root got it too,
 * as happens when one is sent to the whole process group. */
bool signals_is_echo(struct supervisor *supervisor, pid_t tid, int signal);

/* The root was stopped by this signal, or with 0 continued. */
void signals_root_stopped(struct supervisor *supervisor, int signal);

/* When to call signals_mirror_stop if nothing happens after `last_event_ns`; or NEVER. */
uint64_t signals_stop_due(const struct supervisor *supervisor, uint64_t last_event_ns);

/* Once it is due: whether some of the job has yet to act on its own stop signal. */
bool signals_stop_must_wait(const struct supervisor *supervisor);

/* Stops papitree as the root was stopped, and returns when either is continued. */
void signals_mirror_stop(struct supervisor *supervisor);
