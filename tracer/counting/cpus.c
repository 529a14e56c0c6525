#include "tracer/counting/cpus.h"

#include <errno.h>
#include <string.h>

#include "base/cpu_list.h"
#include "base/memory.h"
#include "tracer/counting/intervals.h"
#include "tracer/counting/ledger.h"

struct cpu_counter {
    int cpu;
    struct counter *counter;
    struct reading *latest;
};

static void note_offline(struct run *run, size_t online) {
    size_t present = 0;
    free(cpu_list_read(CPU_LIST_PRESENT, &present));
    if (present > online)
        run_notice(run, "%zu of %zu CPUs %s offline at the start, and so not counted",
                   present - online, present, present - online == 1 ? "was" : "were");
}

static bool count_each(struct supervisor *supervisor, struct target target, struct error *error) {
    size_t count;
    int *online = cpu_list_read(CPU_LIST_ONLINE, &count);
    if (!online)
        return error_set(error, errno, "cannot read " CPU_LIST_ONLINE ": %s", strerror(errno));
    note_offline(supervisor->run, count);

    size_t done = 0;
    for (; done < count; done++) {
        target.cpu = online[done];
        struct counter *counter = ledger_attach(supervisor->source, &target, error);
        if (!counter) break;
        *APPEND(supervisor->cpu_counters, supervisor->cpu_counter_count) = (struct cpu_counter){
            target.cpu, counter, xcalloc(supervisor->run->event_count, sizeof(struct reading))};
    }
    free(online);
    return done == count;
}

bool cpus_count_system(struct supervisor *supervisor, struct error *error) {
    return count_each(supervisor, (struct target){.kind = TARGET_CPU}, error);
}

void cpus_count_subtree(struct supervisor *supervisor, pid_t tid) {
    struct error error;
    if (!count_each(supervisor, (struct target){.kind = TARGET_SUBTREE, .tid = tid}, &error))
        supervisor->cpu_gap = run_text(supervisor->run, error.cause);
}

struct count *cpus_totals(struct run *run, struct cpu_counts **list, size_t *count, int cpu) {
    for (size_t i = *count; i-- > 0;)
        if ((*list)[i].cpu == cpu) return (*list)[i].totals;
    struct cpu_counts *added = APPEND(*list, *count);
    *added = (struct cpu_counts){cpu, run_counts(run)};
    return added->totals;
}

static void read_one(struct supervisor *supervisor, struct cpu_counter *one) {
    struct run *run = supervisor->run;
    struct reading now[MAX_EVENTS];
    supervisor->source->ops->read(one->counter, now);
    for (size_t i = 0; supervisor->cpu_gap && i < run->event_count; i++) {
        if (now[i].state > COUNT_ESTIMATED) continue;
        now[i].state = COUNT_PARTIAL;
        now[i].reason = supervisor->cpu_gap;
    }
    if (supervisor->job->interval_ms) intervals_add_cpu(supervisor, one->cpu, now, one->latest);
    memcpy(one->latest, now, run->event_count * sizeof *now);

    struct count counts[MAX_EVENTS];
    for (size_t i = 0; i < run->event_count; i++) counts[i] = ledger_since(run, &now[i], NULL);
    counts_add(run->totals, counts, run->event_count);
    if (supervisor->job->per_cpu)
        counts_add(cpus_totals(run, &run->cpus, &run->cpu_count, one->cpu), counts,
                   run->event_count);
}

void cpus_read(struct supervisor *supervisor) {
    struct run *run = supervisor->run;
    if (run->scope == SCOPE_TREE) return;
    struct count start = {.state = supervisor->cpu_gap ? COUNT_NOT_COUNTED : COUNT_EMPTY,
                          .reason = supervisor->cpu_gap};
    for (size_t i = 0; i < run->event_count; i++) run->totals[i] = start;
    for (size_t i = 0; i < run->cpu_count; i++)
        memset(run->cpus[i].totals, 0, run->event_count * sizeof(struct count));
    for (size_t i = 0; i < supervisor->cpu_counter_count; i++)
        read_one(supervisor, &supervisor->cpu_counters[i]);
}

void cpus_destroy(struct supervisor *supervisor) {
    for (size_t i = 0; i < supervisor->cpu_counter_count; i++) {
        supervisor->source->ops->release(supervisor->cpu_counters[i].counter);
        free(supervisor->cpu_counters[i].latest);
    }
    free(supervisor->cpu_counters);
}
