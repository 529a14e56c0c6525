/* A task that is in the middle of a fork when we seize it makes an untraced child. So: seize and
 * stop all that can be found, wait until they have stopped, and look again until nothing is new. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "counters/task_hooks.h"
#include "tracer/counting/region_message.h"
#include "tracer/start/launch.h"
#include "tracer/stop.h"

/* A task in vfork or on a slow disk stops only when it gets out. */
enum { LONGEST_WAIT_MS = 100 };

/* A process that has given itself a shorter title has padded it to the old length. */
static bool is_padding(char byte) {
    return byte == '\0' || byte == ' ';
}

/* One or two trailing NULs or spaces are no padding, but an argument that is empty or ends in a
 * space. */
static void trim_padding(struct proc_strings *arguments) {
    size_t length = arguments->size;
    while (length > 0 && is_padding(arguments->text[length - 1])) length--;
    if (arguments->size - length > 2) proc_strings_resize(arguments, length);
}

static struct thread_group *add_process(struct tasks *tasks, pid_t pid, pid_t tid,
                                        const struct thread_group *parent) {
    struct run *run = tasks->recorder->run;
    struct thread_group *group = tasks_add_group(tasks, pid, parent);
    struct process *process = group->process;
    process->flags |= PROCESS_ATTACHED;
    process->start_ns = 0;
    group->awaits_entry = tasks->recorder->source->hooks;

    struct proc_strings arguments = {0};
    proc_strings_read(&arguments, tid, "cmdline");
    trim_padding(&arguments);
    title_set_command(run, process, &arguments);
    process->joined_args = process->args;
    free(arguments.text);

    char cwd[PATH_MAX];
    process->cwd = proc_link(tid, "cwd", cwd) ? run_text(run, cwd) : NULL;
    group->title = title_at_join(process, tid);
    group->usage.cpu_before_ns = proc_cpu_ns(pid);
    group->leader_gone = tid != pid;
    return group;
}

/* Returns false, with the error, if a live thread refused. */
static bool seize_threads(struct tasks *tasks, pid_t pid, const struct thread_group *parent,
                          struct error *error) {
    char folder[32];
    size_t count;
    bool refused = false;
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    pid_t *tids = proc_list(folder, &count);
    struct thread_group *group = tasks_find_group(tasks, pid);
    const struct task_hooks *hooks = tasks->recorder->source->hooks;
    if (hooks && !group) hooks->joining(pid);
    for (size_t i = 0; i < count; i++) {
        struct error refusal;
        struct proc_status status;
        if (tasks_find(tasks, tids[i])) continue;
        if (!stop_may_come(tids[i]) && !launch_seize(tids[i], &refusal)) {
            if (!proc_status_read(tids[i], &status) || status.state == 'Z') continue;
            *error = refusal;
            refused = true;
            continue;
        }
        ptrace(PTRACE_INTERRUPT, tids[i], NULL, NULL);
        if (!group) group = add_process(tasks, pid, tids[i], parent);
        struct task *task = tasks_add(tasks, tids[i], group);
        task->counts.joined = true;
        task->cpu_before_ns = proc_thread_cpu_ns(task->tid);
        proc_status_read(task->tid, &status);
        task->switches = status.voluntary_switches + status.forced_switches;
    }
    free(tids);
    return !refused;
}

static void seize_relatives(struct tasks *tasks, pid_t root) {
    size_t count;
    pid_t *pids = proc_list("/proc", &count);
    for (size_t i = 0; i < count; i++) {
        struct proc_status status;
        struct error error;
        if (pids[i] == getpid() || !proc_status_read(pids[i], &status)) continue;
        const struct thread_group *parent = tasks_find_group(tasks, status.parent);
        if ((parent || pids[i] == root) && !seize_threads(tasks, pids[i], parent, &error))
            run_notice(tasks->recorder->run, "a descendant and all below it are left out: %s",
                       error.cause);
    }
    free(pids);
}

static void await_stops(const struct tasks *tasks) {
    uint64_t deadline_ns = after_ms(clock_ns(CLOCK_MONOTONIC), LONGEST_WAIT_MS);
    for (const struct task *task = tasks->table; task; task = task->hh.next)
        while (!stop_is_waiting(task->tid) && stop_may_come(task->tid) &&
               clock_ns(CLOCK_MONOTONIC) < deadline_ns)
            usleep(100);
}

/* Once for each process, through the first of its threads that we seized. */
static void switch_regions_on(const struct tasks *tasks) {
    for (const struct task *task = tasks->table; task; task = task->hh.next)
        if (task->counts.thread == 0) region_messages_switch_on(task->tid);
}

bool join_tree(pid_t tid, struct tasks *tasks, struct root *root, struct error *error) {
    struct run *run = tasks->recorder->run;
    struct proc_status status;
    if (!proc_status_read(tid, &status))
        return error_set(error, ESRCH, "cannot join process %d: there is no such process", tid);
    if (status.pid == getpid())
        return error_set(error, EINVAL, "cannot join process %d: it is this papitree", tid);

    error_set(error, ESRCH, "cannot join process %d: it has ended", tid);
    seize_threads(tasks, status.pid, NULL, error);
    if (!tasks->table) return false;
    root_watch(root, status.pid);
    run->command = run->processes[0]->args;

    for (unsigned known = 0; known != HASH_COUNT(tasks->table);) {
        known = HASH_COUNT(tasks->table);
        await_stops(tasks);
        seize_relatives(tasks, root->pid);
    }
    switch_regions_on(tasks);
    return true;
}
