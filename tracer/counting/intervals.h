/* Collects the difference that every reading makes, so that intervals add up to the totals. */
#pragma once

#include "tracer/supervisor.h"

/* What a process, or a CPU, did between two readings. */
void intervals_add(struct supervisor *supervisor, const struct process *process,
                   const struct reading *now, const struct reading *before);
void intervals_add_cpu(struct supervisor *supervisor, int cpu, const struct reading *now,
                       const struct reading *before);

/* Moves the interval under way into the record. The caller has just read every counter. */
void intervals_end(struct supervisor *supervisor, uint64_t end_ns);
