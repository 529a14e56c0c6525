/* Things that real programs do, and that a simulator tends to change. Each probe prints what it
 * saw. The right answer is whatever it prints, and exits with, when it runs untraced. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

struct probe {
    const char *name;
    void (*run)(void);
};

/* Each ends with an empty probe. */
extern const struct probe cpu_probes[], memory_probes[], code_probes[], signal_probes[],
    task_probes[], leaving_probes[], joining_probes[], counted_probes[], crash_probes[];

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE, ANY_ACCESS = READ_WRITE | PROT_EXEC };

/* Ends the probe with status 99 if the condition is false. */
void need(bool condition);

void *map(size_t size, int protection);
void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags);
void set_timer(long microseconds);

/* Work that has direct and indirect calls, thread-local data, and values in r10 and r11. */
uint64_t churn(long rounds);

/* Writes its pid to the file "ready", and waits for the file "go". */
void await_go(void);

/* Probes that have files of their own. */
void sleepers_finish(void);
void sleepers_get_signals(void);
void sleepers_joined(void);
void turmoil(void);

/* Writes `mov eax, value; ret`. */
void write_return(void *code, int value);
int call(const void *code);
