/* A list of counts by CPU, as a run and each of its intervals have. */
#pragma once

#include "base/memory.h"
#include "report/runs/run.h"

/* Adds to a CPU's entry, which is appended if the list has none. */
static inline void cpu_totals_add(struct run *run, struct cpu_counts **list, size_t *length,
                                  int cpu, const struct count *counts) {
    size_t at = 0;
    while (at < *length && (*list)[at].cpu != cpu) at++;
    if (at == *length) *APPEND(*list, *length) = (struct cpu_counts){cpu, run_counts(run)};
    counts_add((*list)[at].totals, counts, run->event_count);
}
