/* The one interface to everything that counts: PAPI, perf, the simulator, and nothing at all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/count.h"
#include "base/error.h"
#include "counters/sample.h"

enum domain { DOMAIN_USER, DOMAIN_KERNEL, DOMAIN_ALL };
static const char *const domain_names[] = {"user", "kernel", "all"};

/* What a source can do, and what a run needs of it. */
enum ability {
    CAN_COUNT_CPUS = 1 << 0,     /* -a */
    CAN_SPLIT_BY_CPU = 1 << 1,   /* --per-cpu on a subtree */
    CAN_JOIN_RUNNING = 1 << 2,   /* -p */
    CAN_SAMPLE = 1 << 3,         /* --stacks */
    CAN_COUNT_SUBTREES = 1 << 4, /* released programs */
    CAN_READ_DEAD = 1 << 5,      /* a reading taken after a task's death can be trusted */
    CAN_NAME_DATA = 1 << 6,      /* --data */
    CAN_IDLE = 1 << 7,           /* it has set_idle, and needs a warm-up after being idle */
};

struct request {
    const char *source; /* as typed; NULL means auto */
    const char *events; /* a comma-separated list as typed; NULL means the default set */
    enum domain domain;
    unsigned needs;                     /* enum ability */
    const char *sim_cache;              /* as typed, or NULL */
    const char *sim_engine, *sim_model; /* as typed, or NULL for the default */
    const char *const *sim_only;        /* globs */
    size_t sim_only_count;
    bool breakdown;   /* --breakdown: its events are added to those that were asked for */
    bool working_set; /* --working-set, or --contention */
    bool fast;        /* --fast */
    bool windowed;    /* --delay, --duration or --paused: set_idle will be called */
};

struct source_event {
    const char *name;         /* the key in reports: as the user typed it */
    const char *role;         /* its canonical name, as base/rates.c uses them; or NULL */
    const char *const *terms; /* the native events behind it; one that is subtracted starts "-" */
    size_t term_count;
};

/* How a value has been estimated under --fast. No field falls. While it is exact, only `work`
 * grows. */
struct estimate {
    uint64_t work, skipped_work; /* all that the task has done, and the part that was not played */
    double squared_noise, bias;  /* as in struct count */
};

/* Everything that a counter has seen since it was attached. `value` is already scaled, and never
 * falls between two reads. Both times are 0 where a source has none. */
struct reading {
    uint64_t value, enabled_ns, running_ns;
    enum count_state state;
    const char *reason; /* if partial or not counted; lives as long as the source */
    struct estimate estimate;
};

#define REASON_NEVER_SCHEDULED "the event never had a turn on a counter"

/* What happened between two readings of one event. A zeroed `before` stands for the attach. */
struct count reading_since(const struct reading *now, const struct reading *before);

enum target_kind {
    TARGET_TASK,    /* one thread, and none of its children */
    TARGET_SUBTREE, /* one thread and all the threads and processes that it goes on to make */
    TARGET_CPU,     /* everything on one CPU */
};

enum { ANY_CPU = -1 };

struct target {
    enum target_kind kind;
    pid_t tid; /* in papitree's pid namespace; a task is in a ptrace stop while it is attached */
    int cpu;   /* ANY_CPU, or the only one on which to count */
    const struct sample_sink *sink; /* for a task: where its samples go; outlives the counter */
};

/* A program at its exec stop, before its first instruction; or a process that is being joined. */
struct image {
    pid_t pid;
    const char *exe;    /* what /proc/PID/exe names: for a script, the interpreter */
    const char *execfn; /* the path that was given to execve */
    const char *const *argv, *const *envp; /* whole, and NULL-terminated */
    bool privileged; /* set-uid, set-gid or file capabilities, whether or not they took effect */
    bool sanitized;  /* holds a sanitizer's runtime that reserves shadow memory */
    /* If it is being joined: all its threads, which are stopped, and are attached in this order. */
    const pid_t *running_threads;
    size_t running_thread_count;
};

struct exec_plan {
    enum {
        EXEC_REPLACE,   /* run this instead, and attach at its exec stop */
        EXEC_UNCOUNTED, /* let it run with no counter */
        EXEC_COUNT,     /* attach a counter at this exec stop */
    } action;
    const char *path;
    const char *const *argv, *const *envp;
    const char *reason; /* if uncounted */
    bool unexpected;    /* uncounted against the user's wishes, which deserves a notice */
};

struct source;
struct task_hooks;
struct reuse_histogram;

/* Each source's counter starts with this. */
struct counter {
    struct source *source;
    /* With --working-set, all that it has seen up to its last read; else NULL. */
    const struct reuse_histogram *reuse;
};

struct source_ops {
    /* Starts counting. NULL on failure: the error's cause, which names no pid so that rows can
     * share it, becomes their reason. Its code is ESRCH if the task is gone. */
    struct counter *(*attach)(struct source *, const struct target *, struct error *);

    /* Fills one reading per event. The task may be running, stopped or dead. After a failed read,
     * this and every later reading keep the last good value and say that it is partial. */
    void (*read)(struct counter *, struct reading *);
    void (*release)(struct counter *);

    /* NULL where counters live through exec. Otherwise a counter ends with its image, and this
     * decides about the next one. The plan is valid until the next call. */
    void (*plan_exec)(struct source *, const struct image *, struct exec_plan *);

    /* Pass waiting samples to their sinks: one counter's, or all when `sample_fd` is readable.
     * NULL where a source never has any. */
    void (*drain)(struct counter *);
    void (*drain_all)(struct source *);

    /* While idle, the source may spare every task, present or future, the cost of counting. Its
     * readings still never fall, but what they gain means nothing, and is left out by the caller.
     * Only with CAN_IDLE. */
    void (*set_idle)(struct source *, bool idle);

    /* When every task has been detached and read. It may add notices. May be NULL. */
    void (*finish)(struct source *);

    void (*destroy)(struct source *);
};

enum notice_kind {
    NOTICE_PLAIN,
    NOTICE_ADVICE, /* of use only before the run, so the report leaves it out */
};

/* Each source starts with this. It owns every string here. */
struct source {
    const struct source_ops *ops;
    const struct task_hooks *hooks; /* NULL unless the source runs code inside the tasks */
    const char *name;               /* as in source_table.c */
    const char *recipe;             /* such as "Intel retired loads", or NULL */
    const char *geometry; /* of simulated caches, as --sim-cache takes it; NULL if not simulated */
    const char *sim_engine, *sim_model; /* NULL if not simulated */
    bool simulated;
    unsigned abilities;
    const struct source_event *events;
    size_t event_count;  /* at most MAX_EVENTS; 0 for none */
    uint64_t pmu_events; /* bit N: event N uses a PMU, which may accept it and count nothing */
    const char *sampled_event; /* the name of the event that is sampled, or NULL */
    int sample_fd;             /* to poll, or -1 */

    /* Lines for the user. Those present after source_choose are shown before the command starts,
     * and any that the source adds later appear in the report. */
    const char **notices;
    enum notice_kind *notice_kinds;
    size_t notice_count;
};

/* Probes by really counting, and leaves open no descriptor that would survive exec. A named source
 * that can't do what is asked is an error; `auto` falls back, and says why in a notice. */
struct source *source_choose(const struct request *request, struct error *error);

/* For a source with plan_exec: has it count a tiny program, as the tracer would. False, with the
 * reason, if the program gets no counts or comes to harm. True also if the program can't be started
 * at all, as that says nothing about the source. */
bool source_try_program(struct source *source, struct error *error);

/* Whether the fault is in what the user typed, so that no other source or machine would help. */
static inline bool error_is_users(const struct error *error) {
    return error->kind == ERROR_UNKNOWN_NAME || error->kind == ERROR_BAD_REQUEST;
}

/* Adds a copy of a notice, unless the source already has it. Freed by source_destroy. */
void source_notice(struct source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same, in front of the other notices. An empty line is left out. */
void source_prepend(struct source *source, enum notice_kind kind, const char *line);

/* Removes the notice with this text, if there is one. */
void source_withdraw(struct source *source, const char *line);

void source_destroy(struct source *source);
