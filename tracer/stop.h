/* What the wait calls say about a task that was attached with PTRACE_SEIZE. */
#pragma once

#include <sys/types.h>

#include "report/runs/run.h"

enum stop_kind {
    STOP_DEATH,
    STOP_SPAWN,   /* it has made a process or a thread */
    STOP_EXEC,    /* it has a new image, of which nothing has run */
    STOP_EXIT,    /* it is about to die; its memory is still there */
    STOP_GROUP,   /* job control has stopped it */
    STOP_PAUSE,   /* PTRACE_EVENT_STOP: it is new, got PTRACE_INTERRUPT, or got SIGCONT */
    STOP_SIGNAL,  /* it is about to receive a signal */
    STOP_SYSCALL, /* after PTRACE_SYSCALL: it enters or leaves a system call */
};

struct stop {
    enum stop_kind kind;
    int signal;             /* for STOP_GROUP and STOP_SIGNAL */
    struct outcome outcome; /* for STOP_DEATH */
};

struct stop stop_decode(int status);

/* Whether the kernel has us tracing this task, or any, so that it can still report. */
enum { ANY_TASK = 0 };
bool stop_may_come(pid_t tid);

/* Whether it has a stop or a death that we have yet to collect. */
bool stop_is_waiting(pid_t tid);
