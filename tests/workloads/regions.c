/* regions STEP...: runs a script of regions.
 *
 *     +NAME, -NAME   begin and end a region        N   touch N fresh pages
 *     fork, thread   run the steps up to `done` in a child or a thread, and wait for it
 *     repeat=N       run the steps up to `done` N times
 *     loads=N        make N loads                  wait  make `ready`, and wait for the file `go`
 *     block          block every signal            catch=N  count signal N in a handler
 *     raise=N        send signal N to itself       exec  become `true`
 *     switch         send SIGUSR2 to its parent, and stop for the tracer with an ignored signal
 *     state          print the signals that were caught, pending and blocked, and errno */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../include/papitree_region.h"

static volatile sig_atomic_t caught;

static void count_signal(int signal) {
    (void)signal;
    caught++;
}

static void touch_pages(size_t count) {
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) exit(99);
    madvise(pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++) ((volatile char *)pages)[i * page] = 1;
}

static void print_state(void) {
    sigset_t pending, blocked;
    int error = errno;
    sigpending(&pending);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    dprintf(1, "caught=%d pending=%d%d blocked=%d%d errno=%d\n", caught,
            sigismember(&pending, SIGURG), sigismember(&pending, SIGWINCH),
            sigismember(&blocked, SIGURG), sigismember(&blocked, SIGWINCH), error);
}

static void run_step(const char *step, long number) {
    sigset_t all;
    sigfillset(&all);
    if (*step == '+') papitree_region_begin(step + 1);
    if (*step == '-') papitree_region_end(step + 1);
    if (*step >= '1' && *step <= '9') touch_pages(strtoul(step, NULL, 10));
    if (strcmp(step, "block") == 0) pthread_sigmask(SIG_BLOCK, &all, NULL);
    if (strcmp(step, "state") == 0) print_state();
    if (strcmp(step, "switch") == 0 && kill(getppid(), SIGUSR2) == 0) raise(SIGCHLD);
    if (strcmp(step, "exec") == 0) execlp("true", "true", (char *)NULL);
    if (strstr(step, "catch=") == step) signal((int)number, count_signal);
    if (strstr(step, "raise=") == step) raise((int)number);
    if (strstr(step, "loads=") == step)
        for (long i = 0; i < number; i++) (void)caught;
    if (strcmp(step, "wait") == 0) {
        close(creat("ready", 0666));
        for (int turn = 0; access("go", F_OK) != 0 && turn < 6000; turn++) usleep(10000);
        errno = 0;
    }
}

static void *run_steps(void *first);

static void run_block(char **step, long number) {
    pthread_t thread;
    if (strcmp(*step, "fork") == 0) {
        if (fork() == 0) _exit(run_steps(step + 1) != NULL);
        wait(NULL);
    } else if (strcmp(*step, "thread") == 0) {
        if (pthread_create(&thread, NULL, run_steps, step + 1) == 0) pthread_join(thread, NULL);
    } else {
        while (number-- > 0) run_steps(step + 1);
    }
}

static void *run_steps(void *first) {
    int depth = 0;
    for (char **step = first; *step && depth >= 0; step++) {
        long number = strchr(*step, '=') ? strtol(strchr(*step, '=') + 1, NULL, 10) : 0;
        if (strcmp(*step, "done") == 0) {
            depth--;
        } else if (!strcmp(*step, "fork") || !strcmp(*step, "thread") || strstr(*step, "repeat=")) {
            if (depth++ == 0) run_block(step, number);
        } else if (depth == 0) {
            run_step(*step, number);
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    (void)argc;
    errno = 0;
    return run_steps(argv + 1) != NULL;
}
