/* Small workloads with known answers, each of which trips a naive ptrace supervisor. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SKIP = 77, FAILED = 99, WATCHDOG_S = 240, MAX_SIZE = 1000000 };

/* An answer is: processes (with the root), execs (with the first), extra threads, exit status. */
struct hazard {
    const char *name;
    int (*run)(void);
    long n, m;
    const char *answer;
};

/* One table for each subject, ended by a row without a name. */
extern const struct hazard spawning_hazards[], threads_hazards[], deaths_hazards[],
    signals_hazards[], state_hazards[], counts_hazards[];

extern long N, M;       /* the size arguments */
extern char self[4096]; /* path of this program */
extern char **words;    /* the arguments after NAME */

#define CHECK(ok) ((ok) ? (void)0 : quit(FAILED, __func__, #ok))
#define NEED(ok) ((ok) ? (void)0 : quit(SKIP, __func__, #ok))
#define SAY(...) dprintf(STDOUT_FILENO, __VA_ARGS__)
#define ARGV(...) ((char *[]){self, __VA_ARGS__, NULL})

_Noreturn void quit(int status, const char *where, const char *what);
int nap(long ms);

/* A checked fork. The alarm ends a child that a broken tracer would leave waiting. */
pid_t split(void);

/* Waits for a child; returns its exit code, or 128 + the signal that killed it. */
int reap(pid_t pid);

int run(char **argv);
pthread_t start_thread(void *(*body)(void *));
void *map(size_t bytes, int sharing);

/* clone(2) used like fork. Only the flags go in, as the other arguments vary by architecture. */
pid_t raw_clone(unsigned long flags);

/* clone3(2) used like fork; a nonzero `wanted` asks for that very pid. */
pid_t raw_clone3(pid_t wanted);

/* Finishes a fork-like call: the child exits with 7 and the parent checks that it did. */
int expect_child(pid_t pid);

void *idle(void *arg);
