/* Signals. */
#include "hazards.h"

static volatile sig_atomic_t received, in_order, sender;

static void on_signal(int sig, siginfo_t *info, void *context) {
    (void)sig, (void)context;
    if (info->si_code == SI_QUEUE && info->si_pid == sender && info->si_int == received) in_order++;
    received++;
}

static void catch_signal(int sig) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    CHECK(sigaction(sig, &action, NULL) == 0);
}

static int do_stop_cont(void) {
    volatile long *ticks = map(sizeof *ticks, MAP_SHARED);
    int status;
    pid_t pid = split();
    if (pid == 0)
        for (;;) ++*ticks, nap(1); /* until SIGKILL or the watchdog */
    while (*ticks == 0) nap(1);
    CHECK(kill(pid, SIGSTOP) == 0 && waitpid(pid, &status, WUNTRACED) == pid);
    int stopped = WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP;
    long before = *ticks;
    nap(200);
    int frozen = *ticks == before;
    CHECK(kill(pid, SIGCONT) == 0 && waitpid(pid, &status, WCONTINUED) == pid);
    for (int i = 0; i < 1000 && *ticks == before; i++) nap(1);
    int resumed = WIFCONTINUED(status) && *ticks != before;
    CHECK(kill(pid, SIGKILL) == 0 && reap(pid) == 128 + SIGKILL);
    SAY("stopped=%d frozen=%d resumed=%d\n", stopped, frozen, resumed);
    return !(stopped && frozen && resumed);
}

static int do_rt_signals(void) {
    sender = getpid();
    catch_signal(SIGRTMIN);
    pid_t pid = split();
    if (pid == 0) {
        for (int i = 0; i < 2000 && received < N; i++) nap(1);
        SAY("received=%d in_order=%d\n", received, in_order);
        _exit(received != N || in_order != N);
    }
    for (int i = 0; i < N; i++) NEED(sigqueue(pid, SIGRTMIN, (union sigval){.sival_int = i}) == 0);
    return reap(pid);
}

static int do_sigtrap(void) {
    catch_signal(SIGTRAP);
    raise(SIGTRAP);
    kill(getpid(), SIGTRAP);
    SAY("traps=%d\n", received);
    return received != 2;
}

/* Blocks for 150 ms in each call, while a child exits or sends a signal that is ignored. */
static int do_eintr(void) {
    static const char *const calls[] = {"epoll_wait", "nanosleep", "sigtimedwait"};
    int epoll = epoll_create1(0), interrupted = 0;
    sigset_t none;
    sigemptyset(&none);
    signal(SIGUSR1, SIG_IGN);
    for (int i = 0; i < 6; i++) {
        int call = i / 2, send = i % 2;
        pid_t root = getpid(), pid = split();
        if (pid == 0) {
            nap(30);
            if (send) kill(root, SIGUSR1), idle(NULL);
            _exit(0);
        }
        int result = call == 0   ? epoll_wait(epoll, &(struct epoll_event){0}, 1, 150)
                     : call == 1 ? nap(150)
                                 : sigtimedwait(&none, NULL, &(struct timespec){0, 150000000});
        if (result < 0 && errno == EINTR) {
            SAY("EINTR %s %s\n", calls[call], send ? "ignored-signal" : "child-exit");
            interrupted++;
        }
        kill(pid, SIGKILL);
        reap(pid);
    }
    return interrupted;
}

/* One blocking 4 MiB write to a pipe, during which the reader sends an ignored signal. */
static int do_short_write(void) {
    enum { BYTES = 4 << 20 };
    char *buffer = map(BYTES, MAP_PRIVATE);
    int fds[2];
    CHECK(pipe(fds) == 0);
    pid_t root = getpid(), pid = split();
    if (pid == 0) {
        close(fds[1]);
        CHECK(read(fds[0], buffer, 1) == 1 && kill(root, SIGWINCH) == 0);
        nap(50);
        while (read(fds[0], buffer, BYTES) > 0) continue;
        _exit(7);
    }
    SAY("wrote=%zd\n", write(fds[1], buffer, BYTES));
    close(fds[1]);
    return expect_child(pid);
}

static int do_ptrace(void) {
    pid_t pid = split();
    if (pid == 0) _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 ? 0 : errno);
    int error = reap(pid);
    SAY("traceme: %s\n", error ? strerror(error) : "ok");
    return error != 0;
}

const struct hazard signals_hazards[] = {
    {"stop-cont", do_stop_cont, 0, 0, "2 1 0 0 stopped=1 frozen=1 resumed=1"},
    {"rt-signals", do_rt_signals, 500, 0, "2 1 0 0 received=N in_order=N"},
    {"sigtrap", do_sigtrap, 0, 0, "1 1 0 0 traps=2"},
    {"eintr", do_eintr, 0, 0, "7 1 0 0 (traced: exit 4, and 4 EINTR lines)"},
    {"short-write", do_short_write, 0, 0, "2 1 0 0 wrote=4194304 (traced: less)"},
    {"ptrace", do_ptrace, 0, 0, "2 1 0 0 traceme: ok (traced: exit 1)"},
    {0},
};
