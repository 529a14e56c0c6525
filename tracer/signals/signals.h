/* Signals that are sent to papitree. It stands where the command would, so most go on to it. */
#pragma once

#include <signal.h>

#include "base/error.h"
#include "tracer/root.h"

struct signals {
    const struct root *root;
    int fd; /* a signalfd, which SIGCHLD makes readable at each stop; -1 until opened */
    sigset_t watched;
    bool keeps_usr2;     /* with --paused, SIGUSR2 is papitree's own */
    unsigned toggles;    /* how often it has come; the schedule clears this */
    bool wants_snapshot; /* SIGUSR1 has come; the loop clears this */
    bool interrupted;    /* a signal asked us to finish */
    bool dismissed;      /* with no command to pass it to; or --duration is over, with none */
    struct relay {
        pid_t sender, relayed_for; /* who last sent it to the root directly, and who through us */
        uint64_t expires_ns;       /* until then, the direct and the relayed copy are one signal */
    } relays[NSIG];
};

/* For --paused: a SIGUSR2 that comes while the source is still being chosen waits for the run. */
void signals_hold_toggles(void);

/* SIGINT and SIGUSR1 stay blocked after signals_close, so that an impatient second Ctrl-C doesn't
 * cost the report. So does SIGUSR2, if it is kept. */
bool signals_open(struct signals *signals, struct error *error);
void signals_close(struct signals *signals);

/* Whether Ctrl-C, or another signal that asks papitree to finish, is pending. */
bool signals_interrupt_waits(void);

/* Acts on all the signals that are pending. */
void signals_receive(struct signals *signals);

/* Waits for one signal, and acts on it: a single system call, where polling `fd` and reading it are
 * two. The deadline is on CLOCK_MONOTONIC. Returns whether one came. */
bool signals_wait(struct signals *signals, uint64_t deadline_ns);

/* At a signal-delivery stop in the root. True for a signal that we relayed although the root got it
 * too, as happens when one is sent to the whole process group. */
bool signals_is_echo(struct signals *signals, pid_t tid, int signal);
