/* The table of traced threads, and each one's place in the tree.
 *
 * A child's first stop, or even its death, can come before its creator's PTRACE_EVENT_FORK, and
 * that event is lost if the creator is killed. So whichever comes first makes the task, and
 * nothing waits. */
#pragma once

#include "base/hash_table.h"
#include "tracer/counting/regions.h"
#include "tracer/counting/task_counts.h"
#include "tracer/counting/title.h"
#include "tracer/counting/usage.h"
#include "tracer/stacks/stacks.h"

/* What is needed about a process while it lives, but is no part of the record. */
struct thread_group {
    pid_t pid;
    struct process *process;
    size_t task_count;
    bool leader_gone;   /* the first thread has exited, and others may run on */
    bool awaits_entry;  /* see start/entry.h */
    pid_t faulting_tid; /* the last thread to get a signal such as SIGSEGV */
    struct usage usage;
    struct title title;
    UT_hash_handle hh;
};

struct task {
    pid_t tid;
    struct thread_group *group;
    bool announced;        /* its creator's event has come, or none will */
    bool started;          /* it has had its first stop */
    bool held;             /* by start/entry.h */
    bool exiting;          /* it has had its exit stop */
    int64_t cpu_before_ns; /* as in struct usage */
    uint64_t switches;     /* its context switches when they were last read */
    struct task_counts counts;
    struct regions regions;
    struct stacks_task *stacks;
    struct replacement *replacement; /* while its image is being replaced */
    UT_hash_handle hh;
};

struct tasks {
    const struct recorder *recorder;
    struct task *table;          /* by tid */
    struct thread_group *groups; /* by pid */
    struct departed *departed;   /* tasks that left before their creator's event came */
};

/* Each is NULL if there is none. */
struct task *tasks_find(const struct tasks *tasks, pid_t tid);
struct thread_group *tasks_find_group(const struct tasks *tasks, pid_t pid);

/* Adds a process to the record, below `parent` unless that is NULL. */
struct thread_group *tasks_add_group(struct tasks *tasks, pid_t pid,
                                     const struct thread_group *parent);
struct task *tasks_add(struct tasks *tasks, pid_t tid, struct thread_group *group);

/* For a tid that waitid reports and the table lacks. NULL if we don't trace it. */
struct task *tasks_adopt(struct tasks *tasks, pid_t tid);

/* At a creator's fork, vfork or clone event. */
void tasks_announce(struct tasks *tasks, const struct task *creator, pid_t tid);

/* execve gives a thread its leader's tid. Forgets the old leader, which never reports again. */
void tasks_promote(struct tasks *tasks, struct task *task);

/* Frees a task that is dead or detached, after its last reading. */
void tasks_forget(struct tasks *tasks, struct task *task);

/* Frees a process that is dead or released, with any tasks that it still has. */
void tasks_forget_group(struct tasks *tasks, struct thread_group *group);

void tasks_destroy(struct tasks *tasks);

/* Gives a stopped task a counter of its own. Returns NULL, or the reason why it has none. */
const char *task_count(struct task *task);

/* The only way to PTRACE_DETACH, since the source must hear of it. False if it was killed. */
bool task_detach(const struct task *task, int signal);

static inline bool task_is_in_root(const struct task *task) {
    return task->group->process->id == 0;
}
