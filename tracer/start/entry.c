#include "tracer/start/entry.h"

#include <limits.h>
#include <linux/kcmp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "tracer/stop.h"

/* A fault's signal belongs to the instruction where the thread stands, so it is delivered first;
 * that stop leads back here. Once a stop is collected, the loop no longer hears of it. */
void entry_hold(struct task *task) {
    struct proc_status status;
    if (proc_status_read(task->tid, &status) && proc_status_has_fault(&status)) {
        ptrace(PTRACE_CONT, task->tid, NULL, NULL);
        return;
    }
    siginfo_t info = {0};
    waitid(P_PID, (id_t)task->tid, &info, WSTOPPED | WNOHANG | __WALL);
    task->held = true;
}

/* As a vfork child and its parent do. One would change the other's code unseen. */
static bool shares_memory(const struct tasks *tasks, const struct thread_group *group, pid_t tid) {
    for (const struct thread_group *other = tasks->groups; other; other = other->hh.next)
        if (other != group && syscall(SYS_kcmp, tid, other->pid, KCMP_VM, 0, 0) == 0) return true;
    return false;
}

static bool has_mixed_ids(pid_t tid) {
    struct proc_status status;
    return !proc_status_read(tid, &status) || status.uids[0] != status.uids[1] ||
           status.gids[0] != status.gids[1];
}

static struct exec_plan plan_entry(struct source *source, const pid_t *tids, size_t count) {
    char exe[PATH_MAX];
    proc_link(tids[0], "exe", exe);
    struct image image = {.pid = tids[0],
                          .exe = exe,
                          .execfn = exe,
                          .argv = (const char *[]){exe, NULL},
                          .envp = (const char *[]){NULL},
                          .privileged = has_mixed_ids(tids[0]),
                          .running_threads = tids,
                          .running_thread_count = count};
    struct exec_plan plan = {0};
    source->ops->plan_exec(source, &image, &plan);
    return plan;
}

/* A thread that the source has borrowed is in a new stop, which the loop will find. */
static void finish(struct tasks *tasks, struct thread_group *group, const pid_t *tids, size_t count,
                   struct exec_plan plan) {
    const char *reason = plan.unexpected ? plan.reason : NULL;
    group->awaits_entry = false;
    for (size_t i = 0; i < count; i++) {
        struct task *task = tasks_find(tasks, tids[i]);
        if (plan.action == EXEC_COUNT && !reason)
            reason = task_count(task);
        else
            task_counts_skip(&task->counts, reason ? reason : plan.reason);
    }
    if (reason) exec_note_unsimulated(tasks_find(tasks, tids[0]), reason);
    for (size_t i = 0; i < count; i++) {
        struct task *task = tasks_find(tasks, tids[i]);
        if (task->held && !stop_is_waiting(task->tid)) ptrace(PTRACE_CONT, task->tid, NULL, NULL);
        task->held = false;
    }
}

static struct exec_plan refusal(const char *reason) {
    return (struct exec_plan){.action = EXEC_UNCOUNTED, .reason = reason, .unexpected = true};
}

/* A leader that has exited stays in the table until the last thread has. A process that shares its
 * memory soon execs, as a rule. */
static void advance(struct source *source, struct tasks *tasks, struct thread_group *group,
                    bool giving_up) {
    pid_t *tids = NULL;
    size_t count = 0, held = 0;
    for (const struct task *task = tasks->table; task; task = task->hh.next) {
        if (task->group != group || task->exiting) continue;
        *APPEND(tids, count) = task->tid;
        held += task->held;
    }
    if (count == 0)
        group->awaits_entry = false;
    else if (held < count && giving_up)
        finish(tasks, group, tids, count,
               refusal("its threads did not all stop for papitree within a second"));
    else if (held == count && !shares_memory(tasks, group, tids[0]))
        finish(tasks, group, tids, count, plan_entry(source, tids, count));
    else if (held == count)
        finish(tasks, group, tids, count,
               (struct exec_plan){.action = EXEC_UNCOUNTED,
                                  .reason = "it shares its memory with another process"});
    free(tids);
}

bool entry_advance(struct execs *execs, struct tasks *tasks, bool giving_up) {
    bool awaited = false;
    for (struct thread_group *group = tasks->groups; group; group = group->hh.next) {
        if (group->awaits_entry) advance(execs->recorder->source, tasks, group, giving_up);
        awaited |= group->awaits_entry;
    }
    return awaited;
}
