/* Turns one task's readings into the counts of its thread, its process's current exec and the
 * current interval.
 *
 * A task can have several counters in turn, since an exec may end one, and between them it may
 * have none. Each such period is a "span". */
#pragma once

#include "counters/task_hooks.h"
#include "tracer/counting/recorder.h"

struct task_counts {
    const struct recorder *recorder;
    struct process *process;
    size_t thread; /* its index among the process's threads */
    bool joined;   /* it was running before the run began */
    bool in_span;
    bool final;                    /* it was read at its exit stop, and is not read again */
    struct counter *counter;       /* NULL in a span that is not counted */
    struct reading *raw;           /* the counter's last, or why there is no counter */
    struct reading *latest;        /* of this span, within the windows */
    struct reading *flushed;       /* how much of this span the process's execs already hold */
    struct count *earlier;         /* the sum of the spans before */
    struct reuse_histogram *reuse; /* with --working-set, the counter's at its last read */
};

/* Adds a thread to the process. */
struct task_counts task_counts_create(const struct recorder *recorder, struct process *process,
                                      pid_t tid);
/* Flushes, and releases the counter. Does nothing to a zeroed struct. */
void task_counts_destroy(struct task_counts *counts);

/* Each of these four releases the task's counter, which must have been flushed, and starts a new
 * span. `attach` returns NULL, or the reason why the span is not counted. */
const char *task_counts_attach(struct task_counts *counts, const struct target *target);
void task_counts_skip(struct task_counts *counts, const char *reason);
void task_counts_suspend(struct task_counts *counts);   /* it will run nothing of the program's */
void task_counts_never_ran(struct task_counts *counts); /* it died before its first stop */

/* Reads the counter into `latest`, the thread's counts and the interval. */
void task_counts_read(struct task_counts *counts);

/* Reads, drains the samples, and adds what is new to the process's current exec. */
void task_counts_flush(struct task_counts *counts);

/* For a dead task: flushes, and releases the counter for good. */
void task_counts_close(struct task_counts *counts);

/* NULL unless the task has a counter from a source that runs code inside it. */
const struct task_hooks *task_counts_hooks(const struct task_counts *counts);
