/* A task's readings into the record: its thread's counts, its exec's, and the interval's. */
#pragma once

#include "counters/task_hooks.h"
#include "tracer/supervisor.h"

void ledger_create(const struct supervisor *supervisor, struct task *task);
void ledger_destroy(struct supervisor *supervisor, struct task *task);

/* Each ends the banked stretch, if any, and starts another: counted, if a counter can be had; or
 * not counted, for a reason. */
void ledger_count(struct supervisor *supervisor, struct task *task, enum target_kind kind);
void ledger_skip(struct supervisor *supervisor, struct task *task, const char *reason);

/* The same, for a stretch in which the task runs nothing of the program's. */
void ledger_pause(struct supervisor *supervisor, struct task *task);

/* For a task that died before its first instruction. */
void ledger_never_ran(struct supervisor *supervisor, struct task *task);

/* NULL unless the task has a counter from a source that runs code inside it. */
const struct task_hooks *ledger_hooks(const struct task *task);

/* Takes a fresh reading, unless the final one was taken at the exit stop. */
void ledger_read(struct supervisor *supervisor, struct task *task);

/* Reads, collects samples, and gives the process's current exec its part. */
void ledger_bank(struct supervisor *supervisor, struct task *task);

/* Attaches with descriptors held in reserve. */
struct counter *ledger_attach(struct source *source, const struct target *target,
                              struct error *error);

/* reading_since, with its reason owned by the run. A NULL `before` stands for the attach. */
struct count ledger_since(struct run *run, const struct reading *now, const struct reading *before);
