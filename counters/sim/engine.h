/* An engine runs programs so that their data accesses reach the cache model. sim.c, which is the
 * source, knows each only through this. */
#pragma once

#include "base/credentials.h"
#include "counters/sim/model/model.h"
#include "counters/source.h"

enum { SIM_NOT_SAMPLING = -1 };

struct sim_settings {
    struct model_config model;
    int sampled_count;                /* an enum sim_count, or SIM_NOT_SAMPLING */
    bool data;                        /* --data */
    bool breakdown;                   /* --breakdown, or one of its events */
    bool working_set, fast, windowed; /* as in struct request */
    bool joins;                       /* -p */
    struct credentials credentials;   /* papitree's own */
};

/* Each engine's counter starts with this. sim.c sets `counter.source` when attach returns. */
struct engine_counter {
    struct counter counter;
};

struct engine;

/* Each does what its namesake in struct source_ops does. */
struct engine_ops {
    /* The target is a single task. */
    struct engine_counter *(*attach)(struct engine *, const struct target *, struct error *);

    /* Fills all the counts. Unless the state is COUNT_EXACT, it also sets the reason, which lives
     * as long as the engine. */
    enum count_state (*read)(struct engine_counter *, uint64_t counts[SIM_COUNTS],
                             const char **reason);
    /* With --fast, how a count of the last read was estimated. NULL if the engine lacks that. */
    struct estimate (*estimate)(const struct engine_counter *, enum sim_count);
    void (*release)(struct engine_counter *);

    /* NULL if the engine runs only programs that have papitree's credentials. Otherwise it is told
     * those of the program that plan_exec gets next, and returns NULL or why it can't take it. */
    const char *(*admit)(struct engine *, const struct credentials *);

    /* Only for a program that --sim-only allows, and for which obstacles_find found nothing. */
    void (*plan_exec)(struct engine *, const struct image *, struct exec_plan *);

    void (*drain)(struct engine_counter *);
    void (*drain_all)(struct engine *);
    void (*set_idle)(struct engine *, bool idle); /* may be NULL */
    void (*finish)(struct engine *);              /* or NULL */
    void (*destroy)(struct engine *);
};

/* Each engine starts with this. */
struct engine {
    const struct engine_ops *ops;
    const struct task_hooks *hooks; /* or NULL */
};

/* The source is for source_notice, and outlives the engine. The settings do too. */
typedef struct engine *engine_open(struct source *, const struct sim_settings *, struct error *);

/* translator/: runs a program's own x86-64 instructions, in its own process, with a few more
 * between them that write down each access. docs/translator.md is the tour. */
engine_open translator_engine_open;
