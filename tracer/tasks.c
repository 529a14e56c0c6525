#include "tracer/tasks.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "tracer/counting/ledger.h"
#include "tracer/exec/replace.h"
#include "tracer/stacks/stacks.h"

struct task *tasks_find(const struct supervisor *supervisor, pid_t tid) {
    struct task *task;
    HASH_FIND_INT(supervisor->tasks, &tid, task);
    return task;
}

struct process *tasks_find_process(const struct supervisor *supervisor, pid_t pid) {
    const struct task *task = tasks_find(supervisor, pid);
    if (task) return task->process;
    /* A process that was joined after its leader's exit has no task with its pid. */
    for (task = supervisor->tasks; task; task = task->hh.next)
        if (task->process->pid == pid) return task->process;
    return NULL;
}

static void set_parent(struct process *process, const struct process *parent) {
    process->parent = parent->id;
    if (process->exec_count > 0) return;
    process->args = parent->args;
    process->flags = (process->flags & ~PROCESS_ARGV_CUT) | (parent->flags & PROCESS_ARGV_CUT);
}

struct process *tasks_add_process(struct supervisor *supervisor, pid_t pid,
                                  const struct process *parent) {
    struct process *process = run_add_process(supervisor->run);
    supervisor->states = xgrow(supervisor->states, process->id, sizeof *supervisor->states);
    process->pid = pid;
    process->flags = PROCESS_RUNNING;
    process->start_ns = supervisor_now(supervisor);
    if (parent) set_parent(process, parent);
    return process;
}

static struct departed *find_departed(const struct supervisor *supervisor, pid_t tid) {
    struct departed *departed;
    HASH_FIND_INT(supervisor->departed, &tid, departed);
    return departed;
}

static void drop_departed(struct supervisor *supervisor, struct departed *departed) {
    if (!departed) return;
    HASH_DEL(supervisor->departed, departed);
    free(departed);
}

struct task *tasks_add(struct supervisor *supervisor, pid_t tid, struct process *process) {
    drop_departed(supervisor, find_departed(supervisor, tid));
    struct task *task = xcalloc(1, sizeof *task);
    task->tid = tid;
    task->process = process;
    task->thread = process->thread_count;
    task->announced = true;
    task->pidfd = -1;
    *APPEND(process->threads, process->thread_count) =
        (struct thread){.tid = tid, .cpu_ns = NOT_MEASURED, .own = run_counts(supervisor->run)};
    ledger_create(supervisor, task);
    supervisor_state(supervisor, process)->task_count++;
    HASH_ADD_INT(supervisor->tasks, tid, task);
    return task;
}

/* __WCLONE matches every tracee, and no ordinary child. A tracee's stops come unasked. */
static bool peek(pid_t tid, siginfo_t *info) {
    return waitid(tid == ANY_TASK ? P_ALL : P_PID, (id_t)tid, info,
                  WEXITED | WNOHANG | WNOWAIT | __WCLONE) == 0;
}

bool tasks_is_traced(pid_t tid) {
    return peek(tid, &(siginfo_t){0});
}

bool tasks_has_news(pid_t tid) {
    siginfo_t info = {0};
    return peek(tid, &info) && info.si_pid != 0;
}

struct task *tasks_adopt(struct supervisor *supervisor, pid_t tid) {
    if (!tasks_is_traced(tid) || supervisor->run->process_count == 0) return NULL;
    struct proc_status status;
    if (!proc_status_read(tid, &status)) status.pid = tid;

    struct process *process = status.pid == tid ? NULL : tasks_find_process(supervisor, status.pid);
    if (!process) {
        const struct process *parent = tasks_find_process(supervisor, status.parent);
        process = tasks_add_process(supervisor, status.pid,
                                    parent ? parent : supervisor->run->processes[0]);
        process->flags |= PROCESS_PARENT_GUESSED;
    }
    struct task *task = tasks_add(supervisor, tid, process);
    task->announced = false;
    return task;
}

static void confirm_parent(struct process *process, const struct process *creator) {
    if (!process || process->id <= creator->id) return;
    set_parent(process, creator);
    process->flags &= ~PROCESS_PARENT_GUESSED;
}

void tasks_announce(struct supervisor *supervisor, const struct task *creator, pid_t tid) {
    struct task *task = tasks_find(supervisor, tid);
    struct departed *departed = find_departed(supervisor, tid);
    if (task) {
        if (!task->announced) confirm_parent(task->process, creator->process);
        task->announced = true;
    } else if (departed && !tasks_is_traced(tid)) {
        confirm_parent(departed->process, creator->process);
        drop_departed(supervisor, departed);
    } else if (proc_is_leader(tid)) {
        tasks_add(supervisor, tid, tasks_add_process(supervisor, tid, creator->process));
    } else {
        tasks_add(supervisor, tid, creator->process);
    }
}

bool tasks_detach(const struct task *task, int signal) {
    const struct task_hooks *hooks = ledger_hooks(task);
    if (hooks) hooks->detaching(task->ledger.counter);
    return ptrace(PTRACE_DETACH, task->tid, NULL, (long)signal) == 0;
}

void tasks_remove(struct supervisor *supervisor, struct task *task) {
    HASH_DEL(supervisor->tasks, task);
    if (task->announced) return;
    struct departed *departed = xcalloc(1, sizeof *departed);
    departed->tid = task->tid;
    departed->process = task->tid == task->process->pid ? task->process : NULL;
    HASH_ADD_INT(supervisor->departed, tid, departed);
}

void tasks_promote(struct supervisor *supervisor, struct task *task) {
    tasks_remove(supervisor, task);
    task->tid = task->process->pid;
    task->announced = true;
    HASH_ADD_INT(supervisor->tasks, tid, task);
}

void tasks_free(struct supervisor *supervisor, struct task *task) {
    ledger_destroy(supervisor, task);
    if (task->stacks) stacks_task_destroy(task->stacks);
    if (task->replacement) replacement_destroy(task->replacement);
    if (task->pidfd >= 0) close(task->pidfd);
    supervisor_state(supervisor, task->process)->task_count--;
    free(task);
}

void tasks_forget(struct supervisor *supervisor, struct task *task) {
    tasks_remove(supervisor, task);
    tasks_free(supervisor, task);
}

void tasks_destroy(struct supervisor *supervisor) {
    struct task *task = supervisor->tasks;
    HASH_CLEAR(hh, supervisor->tasks);
    for (struct task *next; task; task = next) {
        next = task->hh.next;
        tasks_free(supervisor, task);
    }
    struct departed *departed = supervisor->departed;
    HASH_CLEAR(hh, supervisor->departed);
    for (struct departed *next; departed; departed = next) {
        next = departed->hh.next;
        free(departed);
    }
}
