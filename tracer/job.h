/* What the user wants run or joined, and how. */
#pragma once

#include <sys/types.h>

#include "counters/source.h"
#include "report/runs/run.h"

struct job {
    /* NULL-terminated. NULL with `pid`, or to count the system until Ctrl-C. */
    char *const *command;
    pid_t pid; /* a running process to join, or 0 */
    bool all_cpus, per_cpu, wait_all;
    bool annotate, data;            /* as in struct stacks_options */
    unsigned interval_ms;           /* 0 for none */
    unsigned delay_ms, duration_ms; /* 0 for none */
    bool paused;                    /* SIGUSR2 switches counting on and off */
    const char *const *release;     /* globs of programs to run untraced */
    size_t release_count;
    enum domain domain;

    /* Each may be NULL. The run is only borrowed. */
    void (*on_interval)(void *context, const struct run *); /* its last interval is new */
    void (*on_snapshot)(void *context, const struct run *); /* SIGUSR1: the record so far */
    void (*on_progress)(void *context, const struct run *); /* every few seconds */
    void *context;
};
