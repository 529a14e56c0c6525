/* Threads that sleep in every kind of system call while their process leaves the simulator. */
#include <asm/prctl.h>
#include <execinfo.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "faithful.h"

enum { TRANSFER_SIZE = 1 << 20, SIGNAL_STACK_SIZE = 1 << 17, LONG_SECONDS = 1000 };

struct sleeper {
    const char *name;
    long (*sleep)(struct sleeper *);
    void (*finish)(struct sleeper *); /* lets the call succeed; NULL if only a signal ends it */
    int ends[2];
    pthread_t thread;
    volatile pid_t tid;
    uint32_t futex;
    char *buffer, *signal_stack;
    long result;
    int error, handled_on_own_stack, frames;
};

static __thread struct sleeper *self;

static long in_read(struct sleeper *sleeper) {
    return read(sleeper->ends[0], sleeper->buffer, 1);
}

static long in_poll(struct sleeper *sleeper) {
    return poll(&(struct pollfd){sleeper->ends[0], POLLIN, 0}, 1, LONG_SECONDS * 1000);
}

static long in_select(struct sleeper *sleeper) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(sleeper->ends[0], &set);
    return select(sleeper->ends[0] + 1, &set, NULL, NULL, &(struct timeval){LONG_SECONDS, 0});
}

static long in_epoll(struct sleeper *sleeper) {
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, sleeper->ends[0], &event);
    return epoll_wait(epoll, &event, 1, -1);
}

/* No real-time signal can wake it. */
static long in_masked_ppoll(struct sleeper *sleeper) {
    uint64_t mask = ~(1ULL << (SIGUSR1 - 1));
    return syscall(SYS_ppoll, &(struct pollfd){sleeper->ends[0], POLLIN, 0}, 1, NULL, &mask,
                   sizeof mask);
}

static void send_byte(struct sleeper *sleeper) {
    need(write(sleeper->ends[1], "x", 1) == 1);
}

static long in_futex(struct sleeper *sleeper) {
    return syscall(SYS_futex, &sleeper->futex, FUTEX_WAIT_PRIVATE, 0,
                   &(struct timespec){LONG_SECONDS, 0});
}

static void wake_futex(struct sleeper *sleeper) {
    while (syscall(SYS_futex, &sleeper->futex, FUTEX_WAKE_PRIVATE, 1) == 0 && sleeper->tid)
        usleep(1000);
}

/* It waits for the very signals that could wake it. */
static long in_sigtimedwait(struct sleeper *sleeper) {
    uint64_t real_time = ~0ULL << 31, highest = 1ULL << 63;
    (void)sleeper;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &highest, NULL, sizeof highest);
    return syscall(SYS_rt_sigtimedwait, &real_time, NULL, NULL, sizeof real_time);
}

static void send_real_time(struct sleeper *sleeper) {
    pthread_kill(sleeper->thread, SIGRTMAX);
}

static long in_pause(struct sleeper *sleeper) {
    (void)sleeper;
    return pause();
}

/* The sleep goes on from where it was: it does not start again. */
static long in_nanosleep(struct sleeper *sleeper) {
    struct timespec left;
    (void)sleeper;
    long result = nanosleep(&(struct timespec){LONG_SECONDS, 100 * 1000 * 1000}, &left);
    return left.tv_sec < LONG_SECONDS ? result : 0;
}

static long in_write(struct sleeper *sleeper) {
    return write(sleeper->ends[1], sleeper->buffer, TRANSFER_SIZE);
}

static long in_sendmsg(struct sleeper *sleeper) {
    struct iovec parts[] = {{sleeper->buffer, 1000},
                            {sleeper->buffer + 1000, TRANSFER_SIZE - 1000}};
    return sendmsg(sleeper->ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0);
}

static void take_transfer(struct sleeper *sleeper) {
    char *bytes = map(TRANSFER_SIZE, READ_WRITE);
    need(recv(sleeper->ends[0], bytes, TRANSFER_SIZE, MSG_WAITALL) == TRANSFER_SIZE);
    need(memcmp(bytes, sleeper->buffer, TRANSFER_SIZE) == 0);
}

static long in_recv_all(struct sleeper *sleeper) {
    send_byte(sleeper);
    return recv(sleeper->ends[0], sleeper->buffer, 2, MSG_WAITALL);
}

#define SLEEPER(call, finisher)                                                                    \
    { .name = #call, .sleep = in_##call, .finish = (finisher) }

/* The transfers come last. Their rest is made from the simulator's code, so no handler can unwind
 * through it. */
enum { TRANSFERS = 3 };
static struct sleeper sleepers[] = {
    SLEEPER(read, send_byte),
    SLEEPER(poll, send_byte),
    SLEEPER(select, send_byte),
    SLEEPER(epoll, send_byte),
    SLEEPER(masked_ppoll, send_byte),
    SLEEPER(futex, wake_futex),
    SLEEPER(pause, NULL),
    SLEEPER(sigtimedwait, send_real_time),
    SLEEPER(nanosleep, NULL),
    SLEEPER(write, take_transfer),
    SLEEPER(sendmsg, take_transfer),
    SLEEPER(recv_all, send_byte),
};
enum { SLEEPER_COUNT = sizeof sleepers / sizeof *sleepers };

static void look_around(int signal, siginfo_t *info, void *context) {
    void *frames[32];
    (void)signal, (void)info;
    self->handled_on_own_stack +=
        (size_t)((char *)context - self->signal_stack) < SIGNAL_STACK_SIZE;
    self->frames = self < sleepers + SLEEPER_COUNT - TRANSFERS ? backtrace(frames, 32) : 0;
}

static void *sleep_in_call(void *argument) {
    self = argument;
    need(sigaltstack(&(stack_t){.ss_sp = self->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL) ==
         0);
    self->tid = (pid_t)syscall(SYS_gettid);
    self->result = self->sleep(self);
    self->error = self->result < 0 ? errno : 0;
    self->tid = 0;
    return NULL;
}

/* The simulator's own waits are for futexes, too. */
static bool sleeps_in_call(const struct sleeper *sleeper) {
    char path[64];
    long number = -1;
    unsigned long first, second;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", sleeper->tid);
    FILE *file = fopen(path, "r");
    if (!file) return false;
    bool asleep = fscanf(file, "%ld %lx %lx", &number, &first, &second) == 3;
    fclose(file);
    return asleep && (number != SYS_futex || first == (uintptr_t)&sleeper->futex) &&
           number != SYS_rt_sigreturn && number != SYS_munmap;
}

static struct sleeper *sleepers_end = sleepers + SLEEPER_COUNT;

static void wait_for_sleepers(void) {
    for (struct sleeper *sleeper = sleepers; sleeper < sleepers_end; sleeper++)
        for (int look = 0; !sleeps_in_call(sleeper); look++) {
            need(look < 20000);
            usleep(1000);
        }
}

static void leave(void) {
    syscall(SYS_arch_prctl, ARCH_GET_GS, &(unsigned long){0});
}

static void while_all_sleep(void (*event)(void)) {
    void *frame;
    backtrace(&frame, 1);
    for (struct sleeper *sleeper = sleepers; sleeper < sleepers_end; sleeper++) {
        need(socketpair(AF_UNIX, SOCK_STREAM, 0, sleeper->ends) == 0);
        sleeper->buffer = map(TRANSFER_SIZE, READ_WRITE);
        for (int i = 0; i < TRANSFER_SIZE; i += 509) sleeper->buffer[i] = (char)i;
        sleeper->signal_stack = map(SIGNAL_STACK_SIZE, READ_WRITE);
        need(pthread_create(&sleeper->thread, NULL, sleep_in_call, sleeper) == 0);
    }
    wait_for_sleepers();
    usleep(100 * 1000);
    event();
    handle(SIGUSR1, look_around, SA_ONSTACK);
    wait_for_sleepers();
}

static void report(struct sleeper *sleeper) {
    pthread_join(sleeper->thread, NULL);
    bool partly = sleeper->result > 2 * SIGRTMAX && sleeper->result < TRANSFER_SIZE;
    printf("%s: %ld, errno %d, handled %d, %d frames\n", sleeper->name,
           partly ? 1 : sleeper->result, sleeper->error, sleeper->handled_on_own_stack,
           sleeper->frames);
}

void sleepers_finish(void) {
    while_all_sleep(leave);
    for (struct sleeper *sleeper = sleepers; sleeper < sleepers_end; sleeper++) {
        if (!sleeper->finish) continue;
        sleeper->finish(sleeper);
        report(sleeper);
    }
}

static void signal_each(void) {
    for (struct sleeper *sleeper = sleepers; sleeper < sleepers_end; sleeper++) {
        pthread_kill(sleeper->thread, SIGUSR1);
        report(sleeper);
    }
}

void sleepers_get_signals(void) {
    while_all_sleep(leave);
    signal_each();
}

/* Any tracer that joins a process cuts its transfers short. */
void sleepers_joined(void) {
    sleepers_end -= TRANSFERS;
    while_all_sleep(await_go);
    signal_each();
}
