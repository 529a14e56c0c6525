/* The interval under way (-I). It is given the difference that every reading makes, so that the
 * intervals add up to the totals exactly. */
#pragma once

#include "report/runs/run.h"

struct intervals;

struct intervals *intervals_create(struct run *run);
void intervals_destroy(struct intervals *intervals);

/* What a process did between two readings. */
void intervals_add_counts(struct intervals *intervals, const struct process *process,
                          const struct count *counts);
void intervals_add_cpu_time(struct intervals *intervals, const struct process *process,
                            int64_t cpu_ns);

/* What a counter of a CPU saw between two readings. With ALL_CPUS it goes only into the totals. */
enum { ALL_CPUS = -1 };
void intervals_add_cpu(struct intervals *intervals, int cpu, const struct count *counts);

/* Appends the interval to the record and begins the next. The caller has just read everything. */
void intervals_end(struct intervals *intervals, uint64_t end_ns);
