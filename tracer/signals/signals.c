#include "tracer/signals/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/memory.h"

enum { ECHO_WINDOW_MS = 1000 };

static const struct handling {
    int signal;
    bool from_terminal; /* the terminal sends it to the whole foreground process group */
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

void signals_hold_toggles(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

bool signals_open(struct signals *signals, struct error *error) {
    signals->watched = watched_signals();
    sigprocmask(SIG_BLOCK, &signals->watched, NULL);
    signals->fd = signalfd(-1, &signals->watched, SFD_NONBLOCK | SFD_CLOEXEC);
    return signals->fd >= 0 ||
           error_set(error, errno, "cannot watch for signals: %s", strerror(errno));
}

void signals_close(struct signals *signals) {
    if (signals->fd < 0) return;
    signals_receive(signals);
    close(signals->fd);
    sigset_t set = signals->watched;
    sigdelset(&set, SIGINT);
    sigdelset(&set, SIGUSR1);
    if (signals->keeps_usr2) sigdelset(&set, SIGUSR2);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

bool signals_interrupt_waits(void) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < LENGTH(relayed); i++)
        if (relayed[i].ends && sigismember(&pending, relayed[i].signal)) return true;
    return false;
}

/* `code` and `sender` are the signal's si_code and si_pid. */
static void act_on(struct signals *signals, int signal, int code, pid_t sender) {
    const struct handling *handling = handling_of(signal);
    signals->wants_snapshot |= signal == SIGUSR1;
    if (!handling) return;
    signals->interrupted |= handling->ends;
    if (signal == SIGUSR2 && signals->keeps_usr2) {
        signals->toggles++;
    } else if (!root_is_live_command(signals->root)) {
        signals->dismissed |= handling->ends;
    } else if (!handling->from_terminal || code != SI_KERNEL) {
        signals->relays[signal].relayed_for = sender;
        kill(signals->root->pid, signal);
    }
}

void signals_receive(struct signals *signals) {
    struct signalfd_siginfo infos[LENGTH(relayed) + 2];
    ssize_t count = read(signals->fd, infos, sizeof infos) / (ssize_t)sizeof *infos;
    for (ssize_t i = 0; i < count; i++)
        act_on(signals, (int)infos[i].ssi_signo, infos[i].ssi_code, (pid_t)infos[i].ssi_pid);
}

bool signals_wait(struct signals *signals, uint64_t deadline_ns) {
    siginfo_t info;
    struct timespec timeout;
    if (sigtimedwait(&signals->watched, &info, timeout_until(deadline_ns, &timeout)) < 0)
        return false;
    act_on(signals, info.si_signo, info.si_code, info.si_pid);
    return true;
}

bool signals_is_echo(struct signals *signals, pid_t tid, int signal) {
    siginfo_t info;
    if (!handling_of(signal) || ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0) return false;
    struct relay *last = &signals->relays[signal];
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (info.si_code != SI_USER || info.si_pid != getpid()) {
        last->sender = info.si_pid;
        last->expires_ns = after_ms(now_ns, ECHO_WINDOW_MS);
        return false;
    }
    bool echo = last->sender == last->relayed_for && now_ns < last->expires_ns;
    last->expires_ns = 0;
    return echo;
}
