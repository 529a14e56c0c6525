/* Threads and children, made in each way. */
#include <linux/sched.h>
#include <sched.h>
#include <spawn.h>

#include "faithful.h"

static volatile long turn;

static void *take_turns(void *parity) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    /* Threads that have to share a CPU would spin for a time slice at each turn. */
    for (long spins = 0; turn < 2000; spins++)
        if (turn % 2 == (long)parity)
            turn++;
        else if (CPU_COUNT(&cpus) == 1 || spins % 100000 == 0)
            sched_yield();
    return NULL;
}

static void spinning_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, take_turns, (void *)1);
    take_turns(NULL);
    pthread_join(thread, NULL);
    puts("done");
}

static long shared_sum;

static void *work(void *result) {
    *(uint64_t *)result = churn(50000);
    for (int i = 0; i < 20000; i++) __atomic_fetch_add(&shared_sum, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void ignore(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
}

static void threads_under_signals(void) {
    uint64_t results[6], sum = 0;
    pthread_t threads[6];
    handle(SIGALRM, ignore, SA_RESTART);
    set_timer(1000);
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 6; i++) need(pthread_create(&threads[i], NULL, work, &results[i]) == 0);
        for (int i = 0; i < 6; i++) {
            pthread_join(threads[i], NULL);
            sum += results[i];
        }
    }
    set_timer(0);
    printf("%lx %ld\n", sum, shared_sum);
}

static void say_cleaned(void *unused) {
    (void)unused;
    printf("cleaned ");
}

static void *wait_for_ever(void *unused) {
    pthread_cleanup_push(say_cleaned, unused);
    while (pause()) {
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancelled_thread(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    usleep(20000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("%d\n", result == PTHREAD_CANCELED);
}

static void vfork_shares(void) {
    static volatile int written;
    /* NOLINTBEGIN(clang-analyzer-*.vfork, clang-analyzer-unix.Vfork): the sharing is the point. */
    if (!vfork()) {
        written = 1;
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*.vfork, clang-analyzer-unix.Vfork) */
    wait(NULL);
    printf("%d\n", written);
}

static void say_handled(int signal, siginfo_t *info, void *context) {
    (void)info, (void)context;
    printf("handled %d ", signal);
}

static int change_handler(void *unused) {
    handle(SIGUSR1, ignore, 0);
    shared_sum = 5;
    return unused ? 0 : 6;
}

static void print_status(pid_t child) {
    int status;
    waitpid(child, &status, __WALL);
    printf("%x ", status);
}

/* A child that shares memory has handlers of its own, which posix_spawn's child resets. */
static void children(void) {
    static char name[] = "false";
    pid_t child;
    handle(SIGUSR1, say_handled, 0);
    for (int i = 0; i < 2; i++) {
        need(posix_spawn(&child, "/bin/false", NULL, NULL, (char *[]){name, NULL}, NULL) == 0);
        print_status(child);
    }
    print_status(
        clone(change_handler, (char *)map(1 << 16, READ_WRITE) + (1 << 16), CLONE_VM, NULL));
    struct clone_args arguments = {.flags = CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD};
    child = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    if (child == 0) _exit(kill(getpid(), SIGUSR1));
    if (child > 0) print_status(child);
    raise(SIGUSR1);
    printf("%ld\n", shared_sum);
}

static void *fork_and_finish(void *unused) {
    usleep(20000);
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        uint64_t result;
        raise(SIGUSR1);
        pthread_create(&thread, NULL, work, &result);
        pthread_join(thread, NULL);
        _exit((int)(result % 100));
    }
    print_status(child);
    puts("");
    return unused;
}

static void fork_after_leader_exits(void) {
    pthread_t thread;
    handle(SIGUSR1, say_handled, 0);
    pthread_create(&thread, NULL, fork_and_finish, NULL);
    pthread_exit(NULL);
}

/* Changes what is code and what is caught, and so keeps taking the simulator's locks. */
static int change_code(char *code, int value) {
    signal(SIGUSR2, value % 2 ? SIG_DFL : SIG_IGN);
    mprotect(code, PAGE, READ_WRITE);
    write_return(code, value);
    mprotect(code, PAGE, PROT_READ | PROT_EXEC);
    return call(code) == value;
}

static char *page_of_child;

static int change_code_until_killed(void *unused) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 300 + shared_sum * 7}}, NULL);
    for (int value = 0; change_code(page_of_child, value % 4); value++) {
    }
    return unused != NULL;
}

static void killed_sharers(void) {
    char *stack = (char *)map(1 << 16, READ_WRITE) + (1 << 16), *code = map(PAGE, READ_WRITE);
    int killed = 0, right = 0, status;
    page_of_child = map(PAGE, READ_WRITE);
    for (shared_sum = 0; shared_sum < 100; shared_sum++) {
        int flags = CLONE_VM | (shared_sum % 2 ? CLONE_VFORK : 0);
        waitpid(clone(change_code_until_killed, stack, flags, NULL), &status, __WALL);
        killed += status == SIGALRM;
        right += change_code(code, (int)shared_sum);
    }
    printf("%d killed, %d right\n", killed, right);
}

static int to_thread[2], to_child[2];

static void *answer_child(void *unused) {
    char byte;
    need(read(to_thread[0], &byte, 1) == 1 && change_code(map(PAGE, READ_WRITE), 1));
    need(write(to_child[1], &byte, 1) == 1);
    return unused;
}

/* The parent stays in clone until its child, a copy, has heard from another of its threads. */
static void fork_that_waits(void) {
    pthread_t thread;
    char byte;
    need(pipe(to_thread) == 0 && pipe(to_child) == 0);
    pthread_create(&thread, NULL, answer_child, NULL);
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, NULL, NULL, 0);
    if (child == 0) _exit(write(to_thread[1], "x", 1) + read(to_child[0], &byte, 1) == 2 ? 5 : 6);
    print_status(child);
    pthread_join(thread, NULL);
}

static void *keep_changing_code(void *unused) {
    char *code = map(PAGE, READ_WRITE);
    for (int value = 0; !turn; value++) need(change_code(code, value % 4));
    return unused;
}

static void fork_beside_changes(void) {
    pthread_t thread;
    int right = 0, status;
    pthread_create(&thread, NULL, keep_changing_code, NULL);
    for (int i = 0; i < 40; i++) {
        if (fork() == 0) _exit(change_code(map(PAGE, READ_WRITE), i) && churn(100));
        wait(&status);
        right += status == 1 << 8;
    }
    turn = 1;
    pthread_join(thread, NULL);
    printf("%d\n", right);
}

static long address_space_pages(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    need(file && fscanf(file, "%ld", &pages) == 1);
    fclose(file);
    return pages;
}

static int end_by(void *way) {
    if (way) execl("/bin/true", "true", NULL);
    _exit(0);
}

static void sharers_leave_nothing(void) {
    char *stack = (char *)map(1 << 16, READ_WRITE) + (1 << 16);
    long before = 0;
    for (long i = 0; i < 24; i++) {
        if (i == 4) before = address_space_pages();
        waitpid(clone(end_by, stack, CLONE_VM, (void *)(i % 2)), NULL, __WALL);
    }
    puts(address_space_pages() > before ? "grown" : "not grown");
}

const struct probe task_probes[] = {
    {"spinning-threads", spinning_threads},
    {"threads-under-signals", threads_under_signals},
    {"cancelled-thread", cancelled_thread},
    {"vfork-shares", vfork_shares},
    {"children", children},
    {"fork-after-leader-exits", fork_after_leader_exits},
    {"killed-sharers", killed_sharers},
    {"fork-that-waits", fork_that_waits},
    {"fork-beside-changes", fork_beside_changes},
    {"sharers-leave-nothing", sharers_leave_nothing},
    {"turmoil", turmoil},
    {0},
};
