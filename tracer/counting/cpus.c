#include "tracer/counting/cpus.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "tracer/counting/intervals.h"
#include "tracer/counting/recorder.h"

struct cpu_counter {
    int cpu;
    struct counter *counter;
    struct reading *raw, *latest; /* as in struct task_counts */
};

static void note_offline(struct run *run, size_t online) {
    size_t present = 0;
    free(cpu_list_read(CPU_LIST_PRESENT, &present));
    if (present > online)
        run_notice(run, "%zu of %zu CPUs %s offline at the start, and so not counted",
                   present - online, present, present - online == 1 ? "was" : "were");
}

static bool count_each(struct cpus *cpus, struct target target, struct error *error) {
    struct run *run = cpus->recorder->run;
    size_t count;
    int *online = cpu_list_read(CPU_LIST_ONLINE, &count);
    if (!online)
        return error_set(error, errno, "cannot read " CPU_LIST_ONLINE ": %s", strerror(errno));
    note_offline(run, count);

    size_t done = 0;
    for (; done < count; done++) {
        target.cpu = online[done];
        struct counter *counter = recorder_attach(cpus->recorder, &target, error);
        if (!counter) break;
        *APPEND(cpus->counters, cpus->count) = (struct cpu_counter){
            target.cpu, counter, xcalloc(run->event_count, sizeof(struct reading)),
            xcalloc(run->event_count, sizeof(struct reading))};
    }
    free(online);
    return done == count;
}

bool cpus_count_system(struct cpus *cpus, struct error *error) {
    return count_each(cpus, (struct target){.kind = TARGET_CPU}, error);
}

void cpus_count_subtree(struct cpus *cpus, pid_t tid) {
    struct run *run = cpus->recorder->run;
    struct error error;
    if (run->scope == SCOPE_TREE_BY_CPU &&
        !count_each(cpus, (struct target){.kind = TARGET_SUBTREE, .tid = tid}, &error))
        cpus->gap = run_text(run, error.cause);
}

static void read_one(const struct cpus *cpus, struct cpu_counter *one) {
    const struct recorder *recorder = cpus->recorder;
    struct run *run = recorder->run;
    struct reading now[MAX_EVENTS];
    recorder->source->ops->read(one->counter, now);
    for (size_t i = 0; cpus->gap && i < run->event_count; i++) {
        if (now[i].state > COUNT_ESTIMATED) continue;
        now[i].state = COUNT_PARTIAL;
        now[i].reason = cpus->gap;
    }
    struct reading before[MAX_EVENTS];
    memcpy(before, one->latest, run->event_count * sizeof *before);
    recorder_keep(recorder, one->latest, one->raw, now);
    if (recorder->intervals) {
        struct count news[MAX_EVENTS] = {0};
        recorder_add(recorder, news, one->latest, before);
        intervals_add_cpu(recorder->intervals, cpus->per_cpu ? one->cpu : ALL_CPUS, news);
    }

    struct count counts[MAX_EVENTS] = {0};
    recorder_add(recorder, counts, one->latest, NULL);
    counts_add(run->totals, counts, run->event_count);
    if (cpus->per_cpu) cpu_totals_add(run, &run->cpus, &run->cpu_count, one->cpu, counts);
}

void cpus_read(struct cpus *cpus) {
    struct run *run = cpus->recorder->run;
    if (run->scope == SCOPE_TREE) return;
    struct count start = {.state = cpus->gap ? COUNT_NOT_COUNTED : COUNT_EMPTY,
                          .reason = cpus->gap};
    for (size_t i = 0; i < run->event_count; i++) run->totals[i] = start;
    for (size_t i = 0; i < run->cpu_count; i++)
        memset(run->cpus[i].totals, 0, run->event_count * sizeof(struct count));
    for (size_t i = 0; i < cpus->count; i++) read_one(cpus, &cpus->counters[i]);
}

void cpus_destroy(struct cpus *cpus) {
    for (size_t i = 0; i < cpus->count; i++) {
        cpus->recorder->source->ops->release(cpus->counters[i].counter);
        free(cpus->counters[i].raw);
        free(cpus->counters[i].latest);
    }
    free(cpus->counters);
}
