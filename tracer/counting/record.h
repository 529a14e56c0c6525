/* The parts of the record that no single counter gives: its head, time, memory and the sums. */
#pragma once

#include "tracer/supervisor.h"

/* A run with its events, source and scope, and no more. */
struct run *record_create(const struct job *job, const struct source *source);

/* Adds the command, the machine and the time of day. */
void record_describe(struct run *run, const struct job *job);

/* Each keeps what it had if the kernel no longer tells. */
void record_cpu_time(struct supervisor *supervisor, struct process *process);
void record_memory(struct supervisor *supervisor, struct process *process, pid_t tid);

/* Reads every counter without stopping any task. */
void record_read_all(struct supervisor *supervisor);

/* Makes the record whole as of now. */
void record_publish(struct supervisor *supervisor);

/* Once the totals are final: some virtual PMUs accept any event, and count only a few. */
void record_doubt_zeros(struct supervisor *supervisor);
