/* The state of one run, which the tracer's files share. */
#pragma once

#include <signal.h>
#include <uthash.h>

#include "tracer/busy_poll.h"
#include "tracer/exec/initial_stack.h"
#include "tracer/launch.h"
#include "tracer/supervise.h"

enum { MILLISECOND_NS = 1000000, SECOND_NS = 1000000000 };
#define NEVER UINT64_MAX

static inline uint64_t after_ms(uint64_t time_ns, unsigned delay_ms) {
    return time_ns + (uint64_t)delay_ms * MILLISECOND_NS;
}

/* One task's counting. It goes through stretches, each with a counter or a reason for none. */
struct ledger {
    bool open; /* in a stretch */
    struct counter *counter;
    struct reading *latest; /* of this stretch */
    struct reading *banked; /* how much of this stretch its process's execs already hold */
    struct count *earlier;  /* the sum of the stretches before */
};

/* A live thread. */
struct task {
    pid_t tid;
    struct process *process;
    size_t thread;  /* its index among the process's threads */
    bool announced; /* its creator's event has come, or none will */
    bool started;   /* it has had its first stop */
    bool joined;    /* it was running before the run began */
    bool exiting;   /* it has had its exit stop */
    int pidfd;      /* once released, or -1 */
    struct ledger ledger;
    struct stacks_task *stacks;
    struct replacement *replacement; /* while its image is being replaced */
    struct task *prev, *next;        /* once released */
    UT_hash_handle hh;
};

/* What is needed about a process while it lives, but is no part of the record. */
struct process_state {
    size_t task_count;
    int64_t cpu_before_ns;
    bool leader_gone; /* its other threads run on */
    bool simulated;   /* so its time and memory are the simulator's */
    pid_t faulting_tid;
    size_t interval_number, interval_entry; /* the last interval to list it, from 1, and where */
};

/* A task that left before its creator's event came. */
struct departed {
    pid_t tid;
    struct process *process; /* NULL for a thread */
    UT_hash_handle hh;
};

struct root {
    pid_t pid; /* 0 if there is none */
    bool ended;
    int stop_signal;     /* while job control has it stopped */
    uint64_t stopped_ns; /* since when */
    struct root_signal {
        pid_t sender, relayed_for; /* who last sent it directly, and who through us */
        uint64_t expires_ns;       /* until when the two count as one signal */
    } signals[NSIG];
};

struct supervisor {
    const struct job *job;
    struct source *source;
    struct run *run;
    uint64_t origin_ns;
    struct launch launch;
    struct root root;
    bool interrupted; /* a signal asked us to finish */
    bool dismissed;   /* and there was no command to pass it to */
    bool detaching;

    struct task *tasks;    /* traced, by tid */
    struct task *released; /* a list */
    struct departed *departed;
    struct process_state *states; /* by process id */
    int signal_fd, released_fd;
    struct busy_poll busy_poll;

    struct interval interval; /* the one under way */
    struct cpu_counter *cpu_counters;
    size_t cpu_counter_count;
    const char *cpu_gap; /* why the counts by CPU miss something, or NULL */

    struct stacks *stacks;
    struct binary *binaries;
    struct initial_stack initial_stack; /* of the last exec */
};

/* Nanoseconds since the run began. */
uint64_t supervisor_now(const struct supervisor *supervisor);

static inline struct process_state *supervisor_state(const struct supervisor *supervisor,
                                                     const struct process *process) {
    return &supervisor->states[process->id];
}
