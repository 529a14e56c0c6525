#include "tracer/counting/task_counts.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/caches/curve.h"
#include "tracer/counting/intervals.h"

static size_t events_per_task(const struct run *run) {
    return run->scope == SCOPE_TREE ? run->event_count : 0;
}

static struct count *thread_counts(const struct task_counts *counts) {
    return counts->process->threads[counts->thread].own;
}

struct task_counts task_counts_create(const struct recorder *recorder, struct process *process,
                                      pid_t tid) {
    size_t events = events_per_task(recorder->run);
    *APPEND(process->threads, process->thread_count) =
        (struct thread){.tid = tid, .cpu_ns = NOT_MEASURED, .own = run_counts(recorder->run)};
    return (struct task_counts){
        .recorder = recorder,
        .process = process,
        .thread = process->thread_count - 1,
        .raw = xcalloc(events, sizeof(struct reading)),
        .latest = xcalloc(events, sizeof(struct reading)),
        .flushed = xcalloc(events, sizeof(struct reading)),
        .earlier = xcalloc(events, sizeof(struct count)),
    };
}

static void release_counter(struct task_counts *counts) {
    if (counts->counter) counts->recorder->source->ops->release(counts->counter);
    counts->counter = NULL;
    free(counts->reuse);
    counts->reuse = NULL;
}

void task_counts_close(struct task_counts *counts) {
    task_counts_flush(counts);
    counts->final = true;
    release_counter(counts);
}

void task_counts_destroy(struct task_counts *counts) {
    task_counts_close(counts);
    free(counts->raw);
    free(counts->latest);
    free(counts->flushed);
    free(counts->earlier);
}

const struct task_hooks *task_counts_hooks(const struct task_counts *counts) {
    return counts->counter ? counts->recorder->source->hooks : NULL;
}

/* A process that sleeps throughout gets no curve, and so no working set. */
static void read_curve(struct task_counts *counts) {
    const struct reuse_histogram *now = counts->counter ? counts->counter->reuse : NULL;
    if (!now) return;
    if (!counts->reuse) counts->reuse = xcalloc(1, sizeof *counts->reuse);
    if (!counts->recorder->paused && memcmp(now, counts->reuse, sizeof *now) != 0)
        curve_add(counts->process, now, counts->reuse);
    *counts->reuse = *now;
}

void task_counts_read(struct task_counts *counts) {
    if (!counts->in_span || counts->final) return;
    const struct recorder *recorder = counts->recorder;
    size_t events = recorder->run->event_count;

    struct reading now[MAX_EVENTS];
    if (counts->counter)
        recorder->source->ops->read(counts->counter, now);
    else
        memcpy(now, counts->raw, events * sizeof *now);

    /* A source with hooks can leave a task to go on natively, and its readings then say why. */
    if (task_counts_hooks(counts) && now[0].state >= COUNT_PARTIAL)
        counts->process->flags |= PROCESS_NOT_SIMULATED;

    read_curve(counts);
    struct reading before[MAX_EVENTS];
    memcpy(before, counts->latest, events * sizeof *before);
    recorder_keep(recorder, counts->latest, counts->raw, now);

    memcpy(thread_counts(counts), counts->earlier, events * sizeof *counts->earlier);
    recorder_add(recorder, thread_counts(counts), counts->latest, NULL);
    if (recorder->intervals) {
        struct count news[MAX_EVENTS] = {0};
        recorder_add(recorder, news, counts->latest, before);
        intervals_add_counts(recorder->intervals, counts->process, news);
    }
}

void task_counts_flush(struct task_counts *counts) {
    if (!counts->in_span || counts->final) return;
    const struct recorder *recorder = counts->recorder;
    const struct process *process = counts->process;

    task_counts_read(counts);
    if (counts->counter && recorder->source->ops->drain)
        recorder->source->ops->drain(counts->counter);
    if (process->exec_count > 0)
        recorder_add(recorder, process->execs[process->exec_count - 1].own, counts->latest,
                     counts->flushed);
    memcpy(counts->flushed, counts->latest, recorder->run->event_count * sizeof *counts->flushed);
}

static void begin_span(struct task_counts *counts, struct reading first) {
    size_t events = events_per_task(counts->recorder->run);
    release_counter(counts);
    counts->in_span = events > 0;
    for (size_t i = 0; i < events; i++) {
        assert(counts->flushed[i].value == counts->latest[i].value && "execs add up to the total");
        counts->earlier[i] = thread_counts(counts)[i];
        counts->raw[i] = first;
        counts->latest[i] = counts->flushed[i] = (struct reading){0};
    }
}

void task_counts_skip(struct task_counts *counts, const char *reason) {
    const struct recorder *recorder = counts->recorder;
    reason = run_text(recorder->run, reason);
    begin_span(counts, (struct reading){.state = COUNT_NOT_COUNTED, .reason = reason});
    if (recorder->source->simulated) counts->process->flags |= PROCESS_NOT_SIMULATED;
}

void task_counts_suspend(struct task_counts *counts) {
    begin_span(counts, (struct reading){0});
    counts->in_span = false;
}

void task_counts_never_ran(struct task_counts *counts) {
    if (counts->recorder->domain == DOMAIN_USER && !counts->joined)
        begin_span(counts, (struct reading){.state = COUNT_EXACT});
    else
        task_counts_skip(counts, "it died before a counter could be attached");
}

const char *task_counts_attach(struct task_counts *counts, const struct target *target) {
    begin_span(counts, (struct reading){0});
    if (!counts->in_span) return NULL;

    struct error error;
    counts->counter = recorder_attach(counts->recorder, target, &error);
    if (counts->counter) return NULL;
    if (error.code == ESRCH)
        task_counts_never_ran(counts);
    else
        task_counts_skip(counts, error.cause);
    return counts->raw[0].reason;
}
