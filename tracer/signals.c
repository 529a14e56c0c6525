#include "tracer/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "tracer/tasks.h"

/* After the root stops, the rest of its group still needs us to deliver their own stop signals,
 * and an editor's handler needs a moment to restore the terminal. */
enum { QUIET_BEFORE_STOP_MS = 50, LONGEST_BEFORE_STOP_MS = 1000 };
enum { ECHO_WINDOW_MS = 1000, WATCH_PERIOD_MS = 100 };

static const struct handling {
    int signal;
    bool from_terminal; /* if the kernel sent it, the whole foreground group has it already */
    bool ends;          /* asks papitree to finish */
} relayed[] = {
    {SIGINT, true, true},   {SIGQUIT, true, true},   {SIGTERM, false, true},
    {SIGHUP, false, true},  {SIGUSR2, false, false}, {SIGALRM, false, false},
    {SIGTSTP, true, false}, {SIGTTIN, true, false},  {SIGTTOU, true, false},
};

static const struct handling *handling_of(int signal) {
    for (size_t i = 0; i < LENGTH(relayed); i++)
        if (relayed[i].signal == signal) return &relayed[i];
    return NULL;
}

static sigset_t watched_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGUSR1);
    for (size_t i = 0; i < LENGTH(relayed); i++) sigaddset(&set, relayed[i].signal);
    return set;
}

bool signals_open(struct supervisor *supervisor, struct error *error) {
    sigset_t set = watched_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
    supervisor->signal_fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return supervisor->signal_fd >= 0 ||
           error_set(error, errno, "cannot watch for signals: %s", strerror(errno));
}

void signals_close(struct supervisor *supervisor) {
    if (supervisor->signal_fd < 0) return;
    signals_receive(supervisor);
    close(supervisor->signal_fd);
    sigset_t set = watched_signals();
    sigdelset(&set, SIGINT);
    sigdelset(&set, SIGUSR1);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

bool signals_interrupt_waits(void) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < LENGTH(relayed); i++)
        if (relayed[i].ends && sigismember(&pending, relayed[i].signal)) return true;
    return false;
}

static bool has_command(const struct supervisor *supervisor) {
    return supervisor->job->command && supervisor->root.pid && !supervisor->root.ended;
}

static void relay(struct supervisor *supervisor, const struct signalfd_siginfo *info) {
    const struct handling *handling = handling_of((int)info->ssi_signo);
    if (!handling) return;
    supervisor->interrupted |= handling->ends;
    if (!has_command(supervisor)) {
        supervisor->dismissed |= handling->ends;
    } else if (!handling->from_terminal || info->ssi_code != SI_KERNEL) {
        supervisor->root.signals[handling->signal].relayed_for = (pid_t)info->ssi_pid;
        kill(supervisor->root.pid, handling->signal);
    }
}

bool signals_receive(struct supervisor *supervisor) {
    struct signalfd_siginfo infos[LENGTH(relayed) + 2];
    ssize_t count = read(supervisor->signal_fd, infos, sizeof infos) / (ssize_t)sizeof *infos;
    bool snapshot = false;
    for (ssize_t i = 0; i < count; i++) {
        snapshot |= infos[i].ssi_signo == SIGUSR1;
        relay(supervisor, &infos[i]);
    }
    return snapshot;
}

bool signals_is_echo(struct supervisor *supervisor, pid_t tid, int signal) {
    siginfo_t info;
    if (!handling_of(signal) || ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0) return false;
    struct root_signal *last = &supervisor->root.signals[signal];
    uint64_t now_ns = supervisor_now(supervisor);
    if (info.si_code != SI_USER || info.si_pid != getpid()) {
        last->sender = info.si_pid;
        last->expires_ns = after_ms(now_ns, ECHO_WINDOW_MS);
        return false;
    }
    bool echo = last->sender == last->relayed_for && now_ns < last->expires_ns;
    last->expires_ns = 0;
    return echo;
}

void signals_root_stopped(struct supervisor *supervisor, int signal) {
    if (!has_command(supervisor)) return;
    if (!supervisor->root.stop_signal) supervisor->root.stopped_ns = supervisor_now(supervisor);
    supervisor->root.stop_signal = signal;
}

static uint64_t latest_stop_ns(const struct supervisor *supervisor) {
    return after_ms(supervisor->root.stopped_ns, LONGEST_BEFORE_STOP_MS);
}

uint64_t signals_stop_due(const struct supervisor *supervisor, uint64_t last_event_ns) {
    if (!supervisor->root.stop_signal) return NEVER;
    return MIN(after_ms(last_event_ns, QUIET_BEFORE_STOP_MS), latest_stop_ns(supervisor));
}

/* On a loaded machine a task can be quiet only because it has had no turn on a CPU. */
static bool job_is_busy(const struct supervisor *supervisor) {
    pid_t job = getpgid(supervisor->root.pid);
    for (const struct task *task = supervisor->tasks; task; task = task->hh.next) {
        struct proc_status status;
        if (getpgid(task->tid) == job && proc_status_read(task->tid, &status) &&
            (status.state == 'R' || status.state == 'D'))
            return true;
    }
    return false;
}

bool signals_stop_must_wait(const struct supervisor *supervisor) {
    return supervisor_now(supervisor) < latest_stop_ns(supervisor) &&
           (job_is_busy(supervisor) || tasks_has_news(ANY_TASK));
}

/* A traced root can't act on a signal while we are stopped, so there it shows as pending. */
static bool root_is_woken(pid_t root) {
    struct proc_status status;
    if (!proc_status_read(root, &status)) return true;
    return (status.state != 'T' && status.state != 't') ||
           (status.pending & (1U << (SIGCONT - 1) | 1U << (SIGKILL - 1)));
}

/* Someone may continue or kill the root alone. This child then wakes us to let it go on. */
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
static bool stop_self(int stop_signal) {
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

void signals_mirror_stop(struct supervisor *supervisor) {
    struct root *root = &supervisor->root;
    int stop_signal = root->stop_signal;
    root->stop_signal = 0;
    if (root_is_woken(root->pid)) return;

    pid_t watcher = start_watcher(root->pid);
    if (stop_self(stop_signal) && !root_is_woken(root->pid)) kill(root->pid, SIGCONT);
    if (watcher > 0 && kill(watcher, SIGKILL) == 0) waitpid(watcher, NULL, 0);
}
