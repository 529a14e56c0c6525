/* The parts of the record that no single counter gives: its head, the sums and the notices. */
#pragma once

#include "tracer/job.h"

/* A run with its events, source and scope, and no more. */
struct run *record_create(const struct job *job, const struct source *source);

/* Adds the command, the machine and the time of day. */
void record_describe(struct run *run, const struct job *job);

/* Sums the threads' counts into their processes' and, unless it counts by CPU, the run's. A process
 * that still runs ends at the run's elapsed time. */
void record_sum(struct run *run);

/* Marks the counts of the run and of its CPUs, processes, execs and threads as not counted. */
void record_void(struct run *run, const char *reason);

void record_copy_notices(struct run *run, const struct source *source);

/* Adds a notice for each hardware event whose final total is 0: some virtual PMUs accept any event,
 * and count only a few. */
void record_doubt_zeros(struct run *run, const struct source *source);
