/* Names what a wait status says about a task that was attached with PTRACE_SEIZE. */
#pragma once

#include "report/runs/run.h"

enum stop_kind {
    STOP_DEATH,
    STOP_SPAWN,  /* it has made a process or a thread */
    STOP_EXEC,   /* it has a new image, of which nothing has run */
    STOP_EXIT,   /* it is about to die; its memory is still there */
    STOP_GROUP,  /* job control has stopped it */
    STOP_PAUSE,  /* it is newborn, interrupted by us, or continued after STOP_GROUP */
    STOP_SIGNAL, /* it is about to receive a signal */
};

struct stop {
    enum stop_kind kind;
    int signal;             /* for STOP_GROUP and STOP_SIGNAL */
    struct outcome outcome; /* for STOP_DEATH */
};

struct stop stop_decode(int status);
