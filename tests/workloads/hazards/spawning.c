/* Ways to make a process. */
#include "hazards.h"

static int do_exit(void) {
    return (int)N;
}

static int do_fanout(void) {
    for (long i = 0; i < N; i++) expect_child(split());
    return 0;
}

static int do_chain(void) {
    for (long depth = 0; depth < N; depth++) {
        pid_t pid = split();
        if (pid > 0) return reap(pid);
    }
    return 7;
}

static int do_alive(void) {
    int gate[2], ready[2];
    char byte = 0;
    CHECK(pipe(gate) == 0 && pipe(ready) == 0);
    for (long i = 0; i < N; i++) {
        if (split() == 0) {
            close(gate[1]);
            _exit(write(ready[1], &byte, 1) == 1 && read(gate[0], &byte, 1) == 0 ? 7 : FAILED);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
    close(gate[1]);
    for (long i = 0; i < N; i++) CHECK(reap(-1) == 7);
    return 0;
}

static int do_reexec(void) {
    char left[24];
    CHECK(execv("/dev/null/missing", ARGV("exit")) < 0);
    snprintf(left, sizeof left, "%ld", N - 1);
    return N == 0 ? 7 : run(ARGV("reexec", left));
}

/* NOLINTBEGIN(*vfork,*Vfork): it is the subject. */
static int do_vfork(void) {
    pid_t pid = vfork();
    if (pid == 0) run(ARGV("exit", "7"));
    expect_child(pid);
    if ((pid = vfork()) == 0) _exit(7);
    return expect_child(pid);
}
/* NOLINTEND(*vfork,*Vfork) */

static int do_spawn(void) {
    pid_t pid;
    CHECK(posix_spawn(&pid, self, NULL, NULL, ARGV("exit", "7"), environ) == 0);
    return expect_child(pid);
}

static int do_spawn_fail(void) {
    pid_t pid;
    CHECK(posix_spawn(&pid, "/dev/null/missing", NULL, NULL, ARGV("exit"), environ) == ENOTDIR);
    return 0;
}

static int do_clone3(void) {
    return expect_child(raw_clone3(0));
}
static int do_clone_nosig(void) {
    return expect_child(raw_clone(0));
}
static int do_clone_untraced(void) {
    return expect_child(raw_clone(CLONE_UNTRACED | SIGCHLD));
}

static int do_clone_parent(void) {
    if (split() == 0) _exit(raw_clone(CLONE_PARENT | SIGCHLD) < 0 ? FAILED : 7);
    for (int i = 0; i < 2; i++) CHECK(reap(-1) == 7); /* both are children of the root */
    return 0;
}

/* Needs CAP_SYS_ADMIN: start the tracer itself under `unshare -Urpf --mount-proc`. */
static int do_pid_reuse(void) {
    pid_t first = split();
    expect_child(first);
    for (long i = 0; i < N; i++) expect_child(raw_clone3(first));
    return 0;
}

static int do_pidns(void) {
    pid_t pid = raw_clone(CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD);
    if (pid == 0) {
        pid_t inner = split();
        expect_child(inner);
        SAY("init=%d child=%d\n", getpid(), inner);
    }
    return expect_child(pid);
}

const struct hazard spawning_hazards[] = {
    {"exit", do_exit, 0, 0, "1 1 0 N"},
    {"fanout", do_fanout, 200, 0, "N+1 1 0 0"},
    {"chain", do_chain, 100, 0, "N+1 1 0 7"},
    {"alive", do_alive, 300, 0, "N+1 1 0 0"},
    {"reexec", do_reexec, 5, 0, "1 N+1 0 7"},
    {"vfork", do_vfork, 0, 0, "3 2 0 0"},
    {"spawn", do_spawn, 0, 0, "2 2 0 0"},
    {"spawn-fail", do_spawn_fail, 0, 0, "2 1 0 0"},
    {"clone3", do_clone3, 0, 0, "2 1 0 0"},
    {"clone-nosig", do_clone_nosig, 0, 0, "2 1 0 0"},
    {"clone-untraced", do_clone_untraced, 0, 0, "2 1 0 0 (ptrace sees 1 process)"},
    {"clone-parent", do_clone_parent, 0, 0, "3 1 0 0"},
    {"pid-reuse", do_pid_reuse, 20, 0, "N+2 1 0 0"},
    {"pidns", do_pidns, 0, 0, "3 1 0 0 init=1 child=2"},
    {0},
};
