/* Threads. */
#include "hazards.h"

static pthread_barrier_t barrier;
static pthread_t leader;

static void *meet(void *arg) {
    return pthread_barrier_wait(&barrier), arg;
}
static void *exec_self(void *arg) {
    return run(ARGV("exit", "7")), arg;
}
static void *fork_once(void *arg) {
    return expect_child(split()), arg;
}

static void *outlive_leader(void *arg) {
    CHECK(pthread_join(leader, NULL) == 0);
    nap(50);
    fork_once(arg);
    exit(7);
}

static void *breed(void *arg) {
    for (int i = 0; i < 100; i++) start_thread(idle);
    return idle(arg);
}

static int do_threads(void) {
    pthread_t *threads = map((N + 1) * sizeof *threads, MAP_PRIVATE);
    pthread_barrier_init(&barrier, NULL, N + 1);
    for (long i = 0; i < N; i++) threads[i] = start_thread(meet);
    meet(NULL);
    for (long i = 0; i < N; i++) pthread_join(threads[i], NULL);
    return 0;
}

static int do_thread_exec(void) {
    start_thread(idle);
    pthread_join(start_thread(exec_self), NULL);
    return FAILED;
}

static int do_leader_exit(void) {
    leader = pthread_self();
    start_thread(outlive_leader);
    pthread_exit(NULL);
}

static int do_thread_fork(void) {
    return pthread_join(start_thread(fork_once), NULL);
}

static int do_exit_race(void) {
    for (long round = 0; round < N; round++) {
        pid_t pid = split();
        if (pid == 0) {
            for (int i = 0; i < 2; i++) start_thread(breed);
            usleep(round % 10 * 100);
        }
        expect_child(pid); /* in the child, this is the exit_group */
    }
    return 0;
}

const struct hazard threads_hazards[] = {
    {"threads", do_threads, 100, 0, "1 1 N 0"},
    {"thread-exec", do_thread_exec, 0, 0, "1 2 2 7"},
    {"leader-exit", do_leader_exit, 0, 0, "2 1 1 7"},
    {"thread-fork", do_thread_fork, 0, 0, "2 1 1 0"},
    {"exit-race", do_exit_race, 30, 0, "N+1 1 2N..202N 0"},
    {0},
};
