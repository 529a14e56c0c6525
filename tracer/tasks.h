/* The table of live tasks, and each one's place in the tree.
 *
 * A child's first stop, or even its death, can come before its creator's event, and that event is
 * lost if the creator is killed. So whichever comes first makes the task, and nothing waits. */
#pragma once

#include "tracer/supervisor.h"

struct task *tasks_find(const struct supervisor *supervisor, pid_t tid);

/* Whether the kernel has us tracing this task, or any; we may have yet to hear of it. */
enum { ANY_TASK = 0 };
bool tasks_is_traced(pid_t tid);

/* Whether it has a stop or a death that we have yet to collect. */
bool tasks_has_news(pid_t tid);

/* The live process with this pid, or NULL. */
struct process *tasks_find_process(const struct supervisor *supervisor, pid_t pid);

/* A new row below `parent`, which may be NULL. */
struct process *tasks_add_process(struct supervisor *supervisor, pid_t pid,
                                  const struct process *parent);
struct task *tasks_add(struct supervisor *supervisor, pid_t tid, struct process *process);

/* Takes in a task that was met before its creator's event. NULL if we don't trace it. */
struct task *tasks_adopt(struct supervisor *supervisor, pid_t tid);

/* Acts on a creator's event. */
void tasks_announce(struct supervisor *supervisor, const struct task *creator, pid_t tid);

/* A thread that execs takes its leader's tid, which must have left the table. */
void tasks_promote(struct supervisor *supervisor, struct task *task);

/* The only way to PTRACE_DETACH, since the source must hear of it. False if it was killed. */
bool tasks_detach(const struct task *task, int signal);

/* Takes a task out of the table, frees one that is out, or does both. */
void tasks_remove(struct supervisor *supervisor, struct task *task);
void tasks_free(struct supervisor *supervisor, struct task *task);
void tasks_forget(struct supervisor *supervisor, struct task *task);

void tasks_destroy(struct supervisor *supervisor);
