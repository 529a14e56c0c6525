/* Everything at once, checking itself as it goes: for scripts/soak to disturb at any moment. */
#include <poll.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/epoll.h>

#include "faithful.h"

enum { ROUNDS = 60, SIGNAL_STACK_SIZE = 1 << 17, TRANSFER_SIZE = 300 << 10 };

static volatile bool finished;
static int idle[2], stream[2];
static int queued, arrived;
static __thread char *signal_stack;
static __thread sigjmp_buf *recovery;

#define CHECK(condition) ((condition) ? (void)0 : (void)printf("line %d: %d\n", __LINE__, errno))

static void use_signal_stack(void) {
    signal_stack = map(SIGNAL_STACK_SIZE, READ_WRITE);
    need(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL) == 0);
}

static void change_mask(int how, int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    pthread_sigmask(how, &set, NULL);
}

static void count_arrival(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    CHECK((size_t)((char *)context - signal_stack) < SIGNAL_STACK_SIZE);
    __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED);
}

/* The compiler keeps these in the widest registers that the CPU has. */
__attribute__((target_clones("avx512f", "avx2", "default"))) static uint64_t mix_vectors(void) {
    typedef uint64_t vector __attribute__((vector_size(64)));
    vector a = {1, 2, 3, 4, 5, 6, 7, 8}, b = a * 3, c = a * 5;
    for (int i = 0; i < 20000; i++) {
        a += b ^ (c >> 3);
        b += c ^ (a << 5);
        c += a ^ (b >> 7);
    }
    return a[0] ^ a[3] ^ b[4] ^ c[7];
}

static void *compute(void *unused) {
    use_signal_stack();
    change_mask(SIG_UNBLOCK, SIGRTMIN);
    uint64_t scalar = churn(2000), vectors = mix_vectors();
    while (!finished || arrived < queued) {
        CHECK(churn(2000) == scalar && mix_vectors() == vectors);
        usleep(200);
    }
    return unused;
}

/* With every signal blocked that a program can block, no call may be cut short. */
static void block_all(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
}

static void *sleep_in_turn(void *unused) {
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    block_all();
    /* A tracer that is killed just after it has stopped a thread leaves this call with EINTR. */
    const char *joined = getenv("JOINED");
    bool may_fail = joined && strcmp(joined, "killed") == 0;
    epoll_ctl(epoll, EPOLL_CTL_ADD, idle[0], &event);
    while (!finished) {
        CHECK(nanosleep(&(struct timespec){0, 3000 * 1000}, NULL) == 0);
        CHECK(poll(&(struct pollfd){idle[0], POLLIN, 0}, 1, 3) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 3000}) == 0);
        CHECK(epoll_wait(epoll, &event, 1, 3) == 0 || (may_fail && errno == EINTR));
    }
    return unused;
}

static void *write_stream(void *unused) {
    unsigned char *bytes = map(TRANSFER_SIZE, READ_WRITE);
    block_all();
    for (int i = 0; i < TRANSFER_SIZE; i += PAGE) bytes[i] = (unsigned char)(i / PAGE);
    /* Any tracer that joins a process cuts its writes short. */
    bool may_be_short = getenv("JOINED");
    for (ssize_t done = 0; done || !finished; done %= TRANSFER_SIZE) {
        done += write(stream[1], bytes + done, (size_t)(TRANSFER_SIZE - done));
        CHECK(done == TRANSFER_SIZE || may_be_short);
    }
    close(stream[1]);
    return unused;
}

static void *read_stream(void *unused) {
    unsigned char page[PAGE];
    block_all();
    for (int i = 0; read(stream[0], page, PAGE) == PAGE; i = (i + PAGE) % TRANSFER_SIZE) {
        CHECK(page[0] == i / PAGE);
        usleep(100);
    }
    return unused;
}

static void recover(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    siglongjmp(*recovery, 1);
}

static void *rewrite_and_fault(void *unused) {
    char *code = map(PAGE, READ_WRITE);
    sigjmp_buf here;
    recovery = &here;
    use_signal_stack();
    change_mask(SIG_UNBLOCK, SIGRTMIN);
    for (volatile int value = 0; !finished; value++) {
        write_return(code, value);
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
        CHECK(call(code) == value);
        mprotect(code, PAGE, READ_WRITE);
        handle(SIGSEGV, recover, SA_RESETHAND | SA_ONSTACK);
        if (!sigsetjmp(here, 1)) CHECK(!call(code) && false);
        usleep(1000);
    }
    return unused;
}

static void *return_churn(void *result) {
    *(uint64_t *)result = churn(500);
    return NULL;
}

static int status_of(pid_t child) {
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

static void make_tasks(uint64_t expected) {
    static char name[] = "true";
    pthread_t thread;
    uint64_t result = 0;
    pid_t child = fork();
    if (child == 0) _exit(churn(500) == expected ? 7 : 8);
    CHECK(status_of(child) == 7 << 8);
    CHECK(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){name, NULL}, NULL) == 0);
    CHECK(status_of(child) == 0);
    need(pthread_create(&thread, NULL, return_churn, &result) == 0);
    pthread_join(thread, NULL);
    CHECK(result == expected);
}

void turmoil(void) {
    void *(*const jobs[])(void *) = {compute,      compute,     sleep_in_turn,    sleep_in_turn,
                                     write_stream, read_stream, rewrite_and_fault};
    enum { JOBS = sizeof jobs / sizeof *jobs };
    pthread_t threads[JOBS];
    need(pipe2(idle, O_CLOEXEC) == 0 && pipe2(stream, O_CLOEXEC) == 0);
    handle(SIGRTMIN, count_arrival, SA_ONSTACK | SA_RESTART);
    change_mask(SIG_BLOCK, SIGRTMIN);
    for (int i = 0; i < JOBS; i++) need(pthread_create(&threads[i], NULL, jobs[i], NULL) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        make_tasks(churn(500));
        for (int i = 0; i < 5; i++) queued += sigqueue(getpid(), SIGRTMIN, (union sigval){0}) == 0;
    }
    finished = true;
    for (int i = 0; i < JOBS; i++) pthread_join(threads[i], NULL);
    printf("%d signals lost\n", queued - arrived);
}
