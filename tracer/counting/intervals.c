#include "tracer/counting/intervals.h"

#include "base/memory.h"
#include "tracer/counting/cpus.h"
#include "tracer/counting/ledger.h"

/* Adds the differences to the interval's totals, and says whether any is above zero. */
static bool add_to_totals(struct supervisor *supervisor, const struct reading *now,
                          const struct reading *before, struct count *differences) {
    struct run *run = supervisor->run;
    struct interval *interval = &supervisor->interval;
    bool active = false;
    for (size_t i = 0; i < run->event_count; i++) {
        differences[i] = ledger_since(run, &now[i], &before[i]);
        active |= differences[i].value > 0;
    }
    if (!interval->totals) interval->totals = run_counts(run);
    counts_add(interval->totals, differences, run->event_count);
    return active;
}

void intervals_add(struct supervisor *supervisor, const struct process *process,
                   const struct reading *now, const struct reading *before) {
    struct run *run = supervisor->run;
    struct interval *interval = &supervisor->interval;
    struct count differences[MAX_EVENTS];
    if (!add_to_totals(supervisor, now, before, differences)) return;

    struct process_state *state = supervisor_state(supervisor, process);
    if (state->interval_number != run->interval_count + 1) {
        state->interval_number = run->interval_count + 1;
        state->interval_entry = interval->process_count;
        *APPEND(interval->processes, interval->process_count) =
            (struct interval_process){process->id, run_counts(run), NOT_MEASURED};
    }
    counts_add(interval->processes[state->interval_entry].own, differences, run->event_count);
}

void intervals_add_cpu(struct supervisor *supervisor, int cpu, const struct reading *now,
                       const struct reading *before) {
    struct run *run = supervisor->run;
    struct interval *interval = &supervisor->interval;
    struct count differences[MAX_EVENTS];
    add_to_totals(supervisor, now, before, differences);
    if (!supervisor->job->per_cpu) return;
    struct count *totals = cpus_totals(run, &interval->cpus, &interval->cpu_count, cpu);
    counts_add(totals, differences, run->event_count);
}

void intervals_end(struct supervisor *supervisor, uint64_t end_ns) {
    struct run *run = supervisor->run;
    struct interval *interval = APPEND(run->intervals, run->interval_count);
    *interval = supervisor->interval;
    supervisor->interval = (struct interval){0};
    interval->end_ns = end_ns;
    if (!interval->totals) interval->totals = run_counts(run);
    if (supervisor->job->on_interval) supervisor->job->on_interval(supervisor->job->context, run);
}
