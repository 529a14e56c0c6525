/* A task that is in the middle of a fork when we seize it makes an untraced child. So: seize and
 * stop all that can be found, wait until they have stopped, and look again until nothing is new. */
#include "tracer/join.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tracer/exec/exec.h"
#include "tracer/tasks.h"

/* A task in vfork or on a slow disk stops only when it gets out. */
enum { LONGEST_WAIT_MS = 100 };

static struct process *add_process(struct supervisor *supervisor, pid_t pid, pid_t tid,
                                   const struct process *parent) {
    struct process *process = tasks_add_process(supervisor, pid, parent);
    process->flags |= PROCESS_ATTACHED;
    process->start_ns = 0;
    struct proc_strings arguments = {0};
    proc_strings_read(&arguments, tid, "cmdline");
    exec_set_arguments(supervisor->run, process, &arguments);
    process->joined_args = process->args;
    free(arguments.text);
    supervisor_state(supervisor, process)->cpu_before_ns = proc_cpu_ns(pid);
    supervisor_state(supervisor, process)->leader_gone = tid != pid;
    return process;
}

/* The error's code stays 0 unless a live thread refused. */
static void seize_threads(struct supervisor *supervisor, pid_t pid, const struct process *parent,
                          struct error *error) {
    char folder[32];
    size_t count;
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    pid_t *tids = proc_list(folder, &count);
    struct process *process = tasks_find_process(supervisor, pid);
    for (size_t i = 0; i < count; i++) {
        struct error refusal;
        struct proc_status status;
        if (tasks_find(supervisor, tids[i])) continue;
        if (!tasks_is_traced(tids[i]) && !launch_seize(tids[i], &refusal)) {
            if (proc_status_read(tids[i], &status) && status.state != 'Z') *error = refusal;
            continue;
        }
        ptrace(PTRACE_INTERRUPT, tids[i], NULL, NULL);
        if (!process) process = add_process(supervisor, pid, tids[i], parent);
        tasks_add(supervisor, tids[i], process)->joined = true;
    }
    free(tids);
}

static void seize_relatives(struct supervisor *supervisor) {
    size_t count;
    pid_t *pids = proc_list("/proc", &count);
    for (size_t i = 0; i < count; i++) {
        struct proc_status status;
        struct error error = {0};
        if (pids[i] == getpid() || !proc_status_read(pids[i], &status)) continue;
        const struct process *parent = tasks_find_process(supervisor, status.parent);
        if (!parent && pids[i] != supervisor->root.pid) continue;
        seize_threads(supervisor, pids[i], parent, &error);
        if (error.code)
            run_notice(supervisor->run, "a descendant and all below it are left out: %s",
                       error.cause);
    }
    free(pids);
}

static void await_stops(const struct supervisor *supervisor) {
    uint64_t deadline_ns = after_ms(supervisor_now(supervisor), LONGEST_WAIT_MS);
    for (const struct task *task = supervisor->tasks; task; task = task->hh.next)
        while (!tasks_has_news(task->tid) && tasks_is_traced(task->tid) &&
               supervisor_now(supervisor) < deadline_ns)
            usleep(100);
}

bool join_tree(struct supervisor *supervisor, struct error *error) {
    struct proc_status status;
    pid_t asked = supervisor->job->pid;
    if (!proc_status_read(asked, &status))
        return error_set(error, ESRCH, "cannot join process %d: there is no such process", asked);
    if (status.pid == getpid())
        return error_set(error, EINVAL, "cannot join process %d: it is this papitree", asked);

    supervisor->root.pid = status.pid;
    error_set(error, 0, "cannot join process %d: it has ended", asked);
    seize_threads(supervisor, status.pid, NULL, error);
    if (!supervisor->tasks) return false;
    supervisor->run->command = supervisor->run->processes[0]->args;

    for (unsigned known = 0; known != HASH_COUNT(supervisor->tasks);) {
        known = HASH_COUNT(supervisor->tasks);
        await_stops(supervisor);
        seize_relatives(supervisor);
    }
    return true;
}
