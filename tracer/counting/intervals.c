#include "tracer/counting/intervals.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "base/memory.h"
#include "tracer/counting/recorder.h"

/* Every live process is read in every interval, but only the active ones enter the record. */
struct entry {
    size_t id;
    int64_t cpu_ns;
    UT_hash_handle hh;
    struct count own[];
};

struct intervals {
    struct run *run;
    struct interval current;
    struct entry *entries; /* by process id */
};

struct intervals *intervals_create(struct run *run) {
    struct intervals *intervals = xcalloc(1, sizeof *intervals);
    *intervals = (struct intervals){.run = run, .current.totals = run_counts(run)};
    return intervals;
}

void intervals_destroy(struct intervals *intervals) {
    if (!intervals) return;
    HASH_FREE_ALL(intervals->entries);
    free(intervals->current.cpus);
    free(intervals);
}

static struct entry *entry_of(struct intervals *intervals, const struct process *process) {
    struct entry *entry;
    HASH_FIND(hh, intervals->entries, &process->id, sizeof process->id, entry);
    if (entry) return entry;
    entry = xcalloc(1, sizeof *entry + intervals->run->event_count * sizeof *entry->own);
    entry->id = process->id;
    entry->cpu_ns = NOT_MEASURED;
    HASH_ADD(hh, intervals->entries, id, sizeof entry->id, entry);
    return entry;
}

void intervals_add_counts(struct intervals *intervals, const struct process *process,
                          const struct count *counts) {
    counts_add(intervals->current.totals, counts, intervals->run->event_count);
    counts_add(entry_of(intervals, process)->own, counts, intervals->run->event_count);
}

void intervals_add_cpu_time(struct intervals *intervals, const struct process *process,
                            int64_t cpu_ns) {
    struct entry *entry = entry_of(intervals, process);
    entry->cpu_ns = cpu_ns + (entry->cpu_ns == NOT_MEASURED ? 0 : entry->cpu_ns);
}

void intervals_add_cpu(struct intervals *intervals, int cpu, const struct count *counts) {
    struct interval *current = &intervals->current;
    counts_add(current->totals, counts, intervals->run->event_count);
    if (cpu != ALL_CPUS)
        cpu_totals_add(intervals->run, &current->cpus, &current->cpu_count, cpu, counts);
}

static bool was_active(const struct run *run, const struct entry *entry) {
    for (size_t i = 0; i < run->event_count; i++)
        if (entry->own[i].value > 0) return true;
    return entry->cpu_ns > 0;
}

void intervals_end(struct intervals *intervals, uint64_t end_ns) {
    struct run *run = intervals->run;
    struct interval *interval = APPEND(run->intervals, run->interval_count);
    *interval = intervals->current;
    interval->end_ns = end_ns;
    for (const struct entry *entry = intervals->entries; entry; entry = entry->hh.next) {
        if (!was_active(run, entry)) continue;
        struct count *own = memcpy(run_counts(run), entry->own, run->event_count * sizeof *own);
        *APPEND(interval->processes, interval->process_count) =
            (struct interval_process){entry->id, own, entry->cpu_ns};
    }
    HASH_FREE_ALL(intervals->entries);
    intervals->current = (struct interval){.totals = run_counts(run)};
}
