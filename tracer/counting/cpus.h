/* Counting by CPU: the whole system (-a), or a subtree on each CPU (--per-cpu). */
#pragma once

#include "tracer/supervisor.h"

/* One counter on each online CPU: for everything there, or for a stopped task and all that it goes
 * on to make. A subtree that can't be counted leaves the counts marked. */
bool cpus_count_system(struct supervisor *supervisor, struct error *error);
void cpus_count_subtree(struct supervisor *supervisor, pid_t tid);

/* Takes fresh readings, and puts their sums into the record. */
void cpus_read(struct supervisor *supervisor);
void cpus_destroy(struct supervisor *supervisor);

/* A CPU's counts in a list, to which they are added if need be. */
struct count *cpus_totals(struct run *run, struct cpu_counts **list, size_t *count, int cpu);
