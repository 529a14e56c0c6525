#include "hazards.h"

_Noreturn void quit(int status, const char *where, const char *what) {
    dprintf(STDERR_FILENO, "hazards: %s: not true: %s (last error: %m)\n", where, what);
    _exit(status);
}

int nap(long ms) {
    return nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

pid_t split(void) {
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0) alarm(WATCHDOG_S);
    return pid;
}

int reap(pid_t pid) {
    int status;
    CHECK(TEMP_FAILURE_RETRY(waitpid(pid, &status, __WALL)) > 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run(char **argv) {
    execv(self, argv);
    _exit(FAILED);
}

pthread_t start_thread(void *(*body)(void *)) {
    pthread_t thread;
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 256 * 1024);
    CHECK((errno = pthread_create(&thread, &attr, body, NULL)) == 0);
    pthread_attr_destroy(&attr);
    return thread;
}

void *map(size_t bytes, int sharing) {
    void *p = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | sharing, -1, 0);
    CHECK(p != MAP_FAILED);
    madvise(p, bytes, MADV_NOHUGEPAGE);
    return p;
}

pid_t raw_clone(unsigned long flags) {
    return (pid_t)syscall(SYS_clone, flags, 0L, 0L, 0L, 0L);
}

pid_t raw_clone3(pid_t wanted) {
    struct {
        uint64_t flags, pidfd, child_tid, parent_tid, signal, stack, stack_size, tls, tids, n_tids;
    } args = {.signal = SIGCHLD, .tids = wanted ? (uintptr_t)&wanted : 0, .n_tids = wanted != 0};
    return (pid_t)syscall(SYS_clone3, &args, sizeof args);
}

int expect_child(pid_t pid) {
    if (pid == 0) _exit(7);
    NEED(pid > 0);
    CHECK(reap(pid) == 7);
    return 0;
}

void *idle(void *arg) {
    return nap(WATCHDOG_S * 1000), arg;
}
