#include "tracer/tasks.h"

#include <assert.h>
#include <sys/ptrace.h>

#include "base/memory.h"
#include "counters/replace/replace.h"
#include "tracer/stop.h"

struct departed {
    pid_t tid;
    struct process *process; /* NULL for a thread */
    UT_hash_handle hh;
};

struct task *tasks_find(const struct tasks *tasks, pid_t tid) {
    struct task *task;
    HASH_FIND_INT(tasks->table, &tid, task);
    return task;
}

struct thread_group *tasks_find_group(const struct tasks *tasks, pid_t pid) {
    struct thread_group *group;
    HASH_FIND_INT(tasks->groups, &pid, group);
    return group;
}

static struct departed *find_departed(const struct tasks *tasks, pid_t tid) {
    struct departed *departed;
    HASH_FIND_INT(tasks->departed, &tid, departed);
    return departed;
}

static void drop_departed(struct tasks *tasks, struct departed *departed) {
    if (!departed) return;
    HASH_DEL(tasks->departed, departed);
    free(departed);
}

static void set_parent(struct process *process, const struct process *parent) {
    assert(parent->id < process->id && "a creator comes before its children");
    process->parent = parent->id;
    if (process->exec_count > 0) return;
    process->args = parent->args;
    process->cwd = parent->cwd;
    process->flags = (process->flags & ~PROCESS_ARGV_CUT) | (parent->flags & PROCESS_ARGV_CUT);
}

struct thread_group *tasks_add_group(struct tasks *tasks, pid_t pid,
                                     const struct thread_group *parent) {
    /* A process that we detached has died unseen, and its pid is in use again. */
    struct thread_group *group = tasks_find_group(tasks, pid);
    if (group) tasks_forget_group(tasks, group);

    struct process *process = run_add_process(tasks->recorder->run);
    process->pid = pid;
    process->flags = PROCESS_RUNNING;
    process->start_ns = recorder_now(tasks->recorder);
    group = xcalloc(1, sizeof *group);
    *group = (struct thread_group){.pid = pid, .process = process};
    if (parent) {
        set_parent(process, parent->process);
        group->title = parent->title;
        group->awaits_entry = parent->awaits_entry;
    }
    HASH_ADD_INT(tasks->groups, pid, group);
    return group;
}

struct task *tasks_add(struct tasks *tasks, pid_t tid, struct thread_group *group) {
    assert(!tasks_find(tasks, tid) && "the table holds each live task once");
    drop_departed(tasks, find_departed(tasks, tid));
    struct task *task = xcalloc(1, sizeof *task);
    task->tid = tid;
    task->group = group;
    task->announced = true;
    task->counts = task_counts_create(tasks->recorder, group->process, tid);
    group->task_count++;
    HASH_ADD_INT(tasks->table, tid, task);
    return task;
}

/* Finds the thread that called execve. The kernel has given it the leader's tid, so its old tid no
 * longer exists. */
static struct task *find_renumbered(const struct tasks *tasks, const struct thread_group *group) {
    for (struct task *task = tasks->table; task && group->task_count; task = task->hh.next)
        if (task->group == group && !stop_may_come(task->tid)) return task;
    return NULL;
}

/* Until the creator's fork event comes, a new process hangs under its PPid from /proc, or else
 * under the root. */
static struct task *adopt_process(struct tasks *tasks, pid_t tid,
                                  const struct proc_status *status) {
    struct thread_group *group =
        tasks_add_group(tasks, status->pid, tasks_find_group(tasks, status->parent));
    if (group->process->parent == NO_PARENT)
        set_parent(group->process, tasks->recorder->run->processes[0]);
    group->process->flags |= PROCESS_PARENT_GUESSED;

    struct task *task = tasks_add(tasks, tid, group);
    const struct task *parent = tasks_find(tasks, status->parent);
    if (parent) regions_inherit(&task->regions, &parent->regions, tasks->recorder);
    return task;
}

struct task *tasks_adopt(struct tasks *tasks, pid_t tid) {
    if (!stop_may_come(tid) || tasks->recorder->run->process_count == 0) return NULL;

    /* A process has no task under its pid if its leader exited before we joined it, or has been
     * detached. An execve in another thread brings that tid back. */
    struct thread_group *group = tasks_find_group(tasks, tid);
    struct task *task = group ? find_renumbered(tasks, group) : NULL;
    if (task) {
        tasks_promote(tasks, task);
        return task;
    }

    struct proc_status status;
    if (!proc_status_read(tid, &status) || !status.pid) status.pid = tid;
    group = status.pid == tid ? NULL : tasks_find_group(tasks, status.pid);
    task = group ? tasks_add(tasks, tid, group) : adopt_process(tasks, tid, &status);
    task->announced = false;
    return task;
}

/* Returns false for a thread, whose process is its creator's. */
static bool confirm_parent(struct process *process, const struct process *creator) {
    if (!process || process->id <= creator->id) return false;
    set_parent(process, creator);
    process->flags &= ~PROCESS_PARENT_GUESSED;
    return true;
}

static void announce_adopted(struct task *task, const struct task *creator) {
    struct process *process = task->group->process;
    if (!task->announced && confirm_parent(process, creator->group->process) &&
        process->exec_count == 0) {
        task->group->title = creator->group->title;
        if (!task->exiting)
            regions_inherit(&task->regions, &creator->regions, task->counts.recorder);
    }
    task->announced = true;
}

void tasks_announce(struct tasks *tasks, const struct task *creator, pid_t tid) {
    struct task *task = tasks_find(tasks, tid);
    struct departed *departed = find_departed(tasks, tid);
    if (task) {
        announce_adopted(task, creator);
    } else if (departed && !stop_may_come(tid)) {
        confirm_parent(departed->process, creator->group->process);
        drop_departed(tasks, departed);
    } else if (proc_is_leader(tid)) {
        task = tasks_add(tasks, tid, tasks_add_group(tasks, tid, creator->group));
        regions_inherit(&task->regions, &creator->regions, task->counts.recorder);
    } else {
        tasks_add(tasks, tid, creator->group);
    }
}

static void leave_table(struct tasks *tasks, struct task *task) {
    HASH_DEL(tasks->table, task);
    if (task->announced) return;
    struct departed *departed = xcalloc(1, sizeof *departed);
    departed->tid = task->tid;
    departed->process = task->tid == task->group->pid ? task->group->process : NULL;
    HASH_ADD_INT(tasks->departed, tid, departed);
}

void tasks_promote(struct tasks *tasks, struct task *task) {
    struct task *leader = tasks_find(tasks, task->group->pid);
    assert(leader != task);
    bool announced = !leader || leader->announced;
    if (leader) {
        leader->announced = true; /* a later fork event with this pid is about the new process */
        tasks_forget(tasks, leader);
    }
    leave_table(tasks, task);
    task->tid = task->group->pid;
    task->announced = announced;
    HASH_ADD_INT(tasks->table, tid, task);
}

void tasks_forget(struct tasks *tasks, struct task *task) {
    leave_table(tasks, task);
    regions_flush(&task->regions, &task->counts);
    regions_destroy(&task->regions);
    task_counts_destroy(&task->counts);
    if (task->stacks) stacks_task_destroy(task->stacks);
    if (task->replacement) replacement_destroy(task->replacement);
    task->group->task_count--;
    free(task);
}

/* A thread that is killed late in execve has already lost its tid, and never reports under it. */
void tasks_forget_group(struct tasks *tasks, struct thread_group *group) {
    for (struct task *task = tasks->table, *next; group->task_count; task = next) {
        assert(task && "a process's tasks are all in the table");
        next = task->hh.next;
        if (task->group == group) tasks_forget(tasks, task);
    }
    HASH_DEL(tasks->groups, group);
    free(group);
}

void tasks_destroy(struct tasks *tasks) {
    struct task *task, *next_task;
    HASH_ITER (hh, tasks->table, task, next_task) tasks_forget(tasks, task);
    HASH_FREE_ALL(tasks->groups);
    HASH_FREE_ALL(tasks->departed);
}

const char *task_count(struct task *task) {
    struct target target = {TARGET_TASK, task->tid, ANY_CPU, stacks_task_sink(task->stacks)};
    const char *reason = task_counts_attach(&task->counts, &target);
    if (task->counts.counter && task->counts.recorder->source->simulated)
        usage_note_simulated(&task->group->usage, task->group->process);
    return reason;
}

bool task_detach(const struct task *task, int signal) {
    const struct task_hooks *hooks = task_counts_hooks(&task->counts);
    if (hooks) hooks->detaching(task->counts.counter);
    return ptrace(PTRACE_DETACH, task->tid, NULL, (long)signal) == 0;
}
