/* Turns samples and crashes into named call stacks in the record. Every run has one of these, so
 * all of it is close to free for a task that is never sampled and does not crash. */
#pragma once

#include <sys/types.h>

#include "counters/sample.h"
#include "report/runs/run.h"

struct stacks;
struct stacks_task;

struct stacks_options {
    bool annotate; /* copy the source around the leading lines into the record */
    bool data;     /* sum samples by the data that they fell on */
};

/* Samples are expected if the run has a sampled_event. */
struct stacks *stacks_create(struct run *run, struct stacks_options options);

/* While counting is off, whatever is drained is dropped, apart from mappings and crashes. */
void stacks_set_counting(struct stacks *stacks, bool on);

/* Brings every process's profile and crash stack in the record up to date. May be repeated. */
void stacks_publish(struct stacks *stacks);
void stacks_destroy(struct stacks *stacks);

/* At a task's first stop, before it gets a counter. A process's threads share its `process`. */
struct stacks_task *stacks_task_create(struct stacks *stacks, struct process *process, pid_t tid);
const struct sample_sink *stacks_task_sink(struct stacks_task *task);

/* At an exec stop, once the old image's samples are drained. The task is now the leader. Where an
 * image is replaced, this comes at both exec stops. */
void stacks_task_exec(struct stacks_task *task);

/* At the exit stop of a native task that dies of SIGSEGV, SIGABRT, SIGBUS, SIGILL or SIGFPE. */
void stacks_task_crash(struct stacks_task *task);

/* After its counter is drained and released. */
void stacks_task_destroy(struct stacks_task *task);
