/* What a source that runs its own code inside the tasks must hear from the tracer. Each hook is
 * called with the task in a ptrace stop, and only for a task that has a counter. A hook may change
 * the task's registers, but never resumes it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct counter;

struct task_hooks {
    /* At the signal-delivery stop of a signal whose default action dumps core. If that will end
     * the task, the source puts the program's own registers in place, so that the crash stack and
     * the core file are made as for any other task. True means that the fault was the source's own
     * and is dealt with, so that the task is resumed without the signal. */
    bool (*core_signal)(struct counter *, int signal);

    /* Asked at every stop. While the first says yes, the task is resumed with PTRACE_SYSCALL, and
     * the second is called as it enters and leaves each system call. */
    bool (*wants_syscall_stops)(struct counter *);
    void (*syscall_stop)(struct counter *);

    /* At the creator's stop for a fork, vfork or clone. The child may not have stopped yet. */
    void (*spawned)(struct counter *, pid_t child);

    /* Just before PTRACE_DETACH, at a stop of any kind. The task then goes on natively. */
    void (*detaching)(struct counter *);

    /* Just before a running process is seized, and so without a stop or a counter. */
    void (*joining)(pid_t pid);
};
