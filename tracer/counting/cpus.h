/* Counting by CPU: the whole system (-a), or a subtree on each CPU (--per-cpu). */
#pragma once

#include "tracer/counting/recorder.h"

struct cpus {
    const struct recorder *recorder;
    bool per_cpu;    /* each CPU's counts go into the record, and not only their sum */
    const char *gap; /* why these counts miss something, or NULL */
    struct cpu_counter *counters;
    size_t count;
};

/* Attaches a counter for everything on each online CPU. */
bool cpus_count_system(struct cpus *cpus, struct error *error);

/* With --per-cpu, attaches a counter on each CPU for a stopped task and all that it goes on to
 * make. If that fails, `gap` says why. */
void cpus_count_subtree(struct cpus *cpus, pid_t tid);

/* Takes fresh readings, and makes their sums the run's totals. */
void cpus_read(struct cpus *cpus);
void cpus_destroy(struct cpus *cpus);
