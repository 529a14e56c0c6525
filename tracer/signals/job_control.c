#include "tracer/signals/job_control.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/stop.h"

/* After the root stops, the rest of its group still needs us to deliver their own stop signals,
 * and an editor's handler needs a moment to restore the terminal. */
enum { QUIET_BEFORE_STOP_MS = 50, LONGEST_BEFORE_STOP_MS = 1000 };
enum { WATCH_PERIOD_MS = 100 };

void job_control_root_stopped(struct job_control *control, int signal) {
    if (!root_is_live_command(control->root)) return;
    if (!control->stop_signal) control->stopped_ns = clock_ns(CLOCK_MONOTONIC);
    control->stop_signal = signal;
}

static uint64_t latest_stop_ns(const struct job_control *control) {
    return after_ms(control->stopped_ns, LONGEST_BEFORE_STOP_MS);
}

uint64_t job_control_stop_due(const struct job_control *control, uint64_t last_event_ns) {
    if (!control->stop_signal || control->root->ended) return NEVER;
    return MIN(after_ms(last_event_ns, QUIET_BEFORE_STOP_MS), latest_stop_ns(control));
}

/* On a loaded machine, a task may report no stop only because it is waiting for a CPU. */
static bool job_is_busy(pid_t root, const struct tasks *tasks) {
    pid_t job = getpgid(root);
    for (const struct task *task = tasks->table; task; task = task->hh.next) {
        struct proc_status status;
        if (getpgid(task->tid) == job && proc_status_read(task->tid, &status) &&
            (status.state == 'R' || status.state == 'D'))
            return true;
    }
    return false;
}

bool job_control_must_wait(const struct job_control *control, const struct tasks *tasks) {
    return clock_ns(CLOCK_MONOTONIC) < latest_stop_ns(control) &&
           (job_is_busy(control->root->pid, tasks) || stop_is_waiting(ANY_TASK));
}

/* While papitree is stopped, a traced root stays in its ptrace stop, so a SIGCONT or SIGKILL shows
 * only as pending in /proc/PID/status. */
static bool root_is_woken(pid_t root) {
    struct proc_status status;
    if (!proc_status_read(root, &status)) return true;
    return (status.state != 'T' && status.state != 't') ||
           (status.pending & (1U << (SIGCONT - 1) | 1U << (SIGKILL - 1)));
}

/* Someone may send SIGCONT or SIGKILL to the root alone, which can't go on while its tracer is
 * stopped. This child watches for that, and sends papitree a SIGCONT. */
static pid_t start_watcher(pid_t root) {
    pid_t supervisor = getpid(), watcher = fork();
    if (watcher != 0) return watcher;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == supervisor) {
        usleep(WATCH_PERIOD_MS * 1000);
        if (root_is_woken(root)) kill(supervisor, SIGCONT);
    }
    _exit(0);
}

/* Returns whether we were stopped and continued: an orphaned process group ignores SIGTSTP. */
static bool raise_stop(int stop_signal) {
    sigset_t mask, former;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigdelset(&mask, stop_signal);
    sigaddset(&mask, SIGCONT);
    sighandler_t handler = signal(stop_signal, SIG_DFL);
    sigprocmask(SIG_SETMASK, &mask, &former);
    raise(stop_signal);
    sigpending(&mask);
    sigprocmask(SIG_SETMASK, &former, NULL);
    if (handler != SIG_ERR) signal(stop_signal, handler);
    return sigismember(&mask, SIGCONT);
}

void job_control_stop_self(struct job_control *control) {
    const struct root *root = control->root;
    int stop_signal = control->stop_signal;
    control->stop_signal = 0;
    if (root_is_woken(root->pid)) return;

    pid_t watcher = start_watcher(root->pid);
    if (raise_stop(stop_signal) && !root_is_woken(root->pid)) kill(root->pid, SIGCONT);
    if (watcher > 0 && kill(watcher, SIGKILL) == 0) waitpid(watcher, NULL, 0);
}
