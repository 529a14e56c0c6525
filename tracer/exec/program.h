/* Which file a task at its exec stop runs, and what in it affects tracing or counting. */
#pragma once

#include <limits.h>

#include "tracer/exec/binary.h"
#include "tracer/exec/initial_stack.h"

struct program {
    char exe[PATH_MAX]; /* empty if the kernel hides it from us */
    enum sanitizer sanitizer;
    bool privileged;     /* set-uid, set-gid or file capabilities */
    bool lost_privilege; /* which the kernel withheld because it is traced */
    bool lost_counters;  /* the kernel ended its perf events at the exec, with no error */
};

/* `binaries` is binary_inspect's cache. */
void program_inspect(struct binary **binaries, pid_t pid, const struct initial_stack *initial_stack,
                     struct program *program);
