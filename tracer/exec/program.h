/* Looks at a program that is at its exec stop. */
#pragma once

#include <limits.h>

#include "tracer/exec/binary.h"
#include "tracer/supervisor.h"

struct program {
    char exe[PATH_MAX];    /* empty if the kernel hides it from us */
    char execfn[PATH_MAX]; /* the path given to execve; read only if a glob or a plan needs it */
    enum sanitizer sanitizer;
    bool privileged;     /* set-uid, set-gid or file capabilities */
    bool lost_privilege; /* which the kernel withheld because it is traced */
    bool lost_counters;  /* the kernel ended its counters at the exec, without a word */
};

/* The supervisor holds its initial_stack. */
void program_inspect(struct supervisor *supervisor, pid_t pid, struct program *program);

/* Whether it needs ptrace for itself, or the user asked. `name` is its argv[0]. */
bool program_must_be_released(const struct program *program, const char *name,
                              const struct job *job);
