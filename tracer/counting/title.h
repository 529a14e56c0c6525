/* What a process calls itself. It has a title if it has written over its arguments, as
 * setproctitle does, or else if its leader has changed its name with PR_SET_NAME. */
#pragma once

#include "report/runs/run.h"
#include "tracer/proc.h"

/* What the process was given, to tell a change from. A fork copies it. */
struct title {
    uint64_t arguments_address;      /* in the process; 0 if unknown */
    char name[TASK_NAME_SIZE];       /* the comm that exec gave it; empty if unknown */
    const char *launcher;            /* the path of the image that replaced its own, or NULL */
    const char *renamed, *rewritten; /* the latest of each kind of title, or NULL */
};

/* At an exec stop. `execfn` is the path that was given to execve, or empty. */
struct title title_at_exec(pid_t pid, const char *execfn, uint64_t arguments_address);

/* For a process that was running before the run began, once it has its `args`. */
struct title title_at_join(const struct process *process, pid_t tid);

/* Whether a running task has got a new program's memory, and not yet reached its exec stop. Without
 * address space randomisation this can't tell. */
bool title_is_outdated(const struct title *title, pid_t tid);

/* Records the leader's comm as the title, if it is not the one that exec gave it. */
void title_note_name(struct title *title, struct run *run, struct process *process,
                     const char *name);

/* Records the process's arguments as the title, if it has written over them. `tid` is any of its
 * threads that has not exited. */
void title_read_arguments(struct title *title, struct run *run, struct process *process, pid_t tid);

/* Gives a process its command line, cut and flagged if it is very long. */
void title_set_command(struct run *run, struct process *process,
                       const struct proc_strings *arguments);
