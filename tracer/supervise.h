/* Runs or joins a command, follows all its descendants, and returns the record. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "counters/source.h"
#include "report/runs/run.h"

struct job {
    char *const
        *command; /* NULL-terminated; NULL with `pid`, or to count the system until Ctrl-C */
    pid_t pid;    /* a running process to join, or 0 */
    bool all_cpus, per_cpu, wait_all;
    bool annotate, data;        /* as in struct stacks_options */
    unsigned interval_ms;       /* 0 for none */
    const char *const *release; /* globs of programs to run untraced */
    size_t release_count;
    enum domain domain;

    /* Each may be NULL. The run is only borrowed. */
    void (*on_interval)(void *context, const struct run *); /* its last interval is new */
    void (*on_snapshot)(void *context, const struct run *); /* SIGUSR1: the record so far */
    void (*on_progress)(void *context, const struct run *); /* every few seconds */
    void *context;
};

enum supervision {
    SUPERVISED,
    SUPERVISED_INTERRUPTED, /* the record is whole, but the user has asked papitree to stop */
    SUPERVISION_FAILED,
    COMMAND_NOT_EXECUTABLE,
    COMMAND_NOT_FOUND,
};

/* Gives the caller a run in the first two cases, and an error in the others. */
enum supervision supervise(const struct job *job, struct source *source, struct run **run,
                           struct error *error);
