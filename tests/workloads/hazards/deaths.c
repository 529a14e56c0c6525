/* Deaths and orphans. */
#include "hazards.h"

static int do_kill_child(void) {
    for (long i = 0; i < N; i++) {
        pid_t pid = split();
        if (pid == 0) idle(NULL), _exit(FAILED);
        CHECK(kill(pid, SIGKILL) == 0 && reap(pid) == 128 + SIGKILL);
    }
    return 0;
}

/* The victims never wait, so every process they make ends up here and is counted. */
static int do_kill_parent(void) {
    long total = 1 + N;
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1L) == 0);
    for (long round = 0; round < N; round++) {
        pid_t victim = split();
        if (victim == 0) {
            for (int i = 0; i < 50; i++)
                if (split() == 0) _exit(7);
            idle(NULL), _exit(FAILED);
        }
        usleep(500 + round % 10 * 150);
        CHECK(kill(victim, SIGKILL) == 0 && reap(victim) == 128 + SIGKILL);
        while (wait(NULL) > 0) total++;
    }
    SAY("processes=%ld\n", total);
    return 0;
}

static int do_daemon(void) {
    pid_t pid = split();
    if (pid == 0 && setsid() > 0 && split() == 0) {
        nap(N);
        expect_child(split());
        run(ARGV("args", "daemon"));
    }
    return expect_child(pid) + 3;
}

static int do_segv(void) {
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_ANONYMOUS | MAP_PRIVATE, -1, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    pid_t pid = split();
    if (pid > 0) CHECK(reap(pid) == 128 + SIGSEGV);
    *page = 1;
    return FAILED;
}

const struct hazard deaths_hazards[] = {
    {"kill-child", do_kill_child, 200, 0, "N+1 1 0 0"},
    {"kill-parent", do_kill_parent, 50, 0, "K 1 0 0 processes=K"},
    {"daemon", do_daemon, 300, 0, "4 2 0 3 args=1 bytes=6 (N ms after the root ends)"},
    {"segv", do_segv, 0, 0, "2 1 0 SIGSEGV"},
    {0},
};
