#include "tracer/counting/recorder.h"

#include <assert.h>

#include "base/memory.h"
#include "tracer/inherited.h"

struct counter *recorder_attach(const struct recorder *recorder, const struct target *target,
                                struct error *error) {
    struct source *source = recorder->source;
    if (source->simulated) return source->ops->attach(source, target, error);
    inherited_reserve_descriptors();
    struct counter *counter = source->ops->attach(source, target, error);
    inherited_free_descriptors();
    return counter;
}

static struct reading with_gain(const struct reading *kept, const struct reading *before,
                                struct reading now) {
#define KEEP(field) (now.field = kept->field + (now.field - before->field))
    KEEP(value);
    KEEP(enabled_ns);
    KEEP(running_ns);
    KEEP(estimate.work);
    KEEP(estimate.skipped_work);
    KEEP(estimate.squared_noise);
    KEEP(estimate.bias);
#undef KEEP
    return now;
}

void recorder_keep(const struct recorder *recorder, struct reading *kept, struct reading *raw,
                   const struct reading *now) {
    for (size_t i = 0; i < recorder->run->event_count; i++) {
        if (!recorder->paused)
            kept[i] = with_gain(&kept[i], &raw[i], now[i]);
        else if (kept[i].state == COUNT_EMPTY)
            kept[i].state = COUNT_EXACT;
        raw[i] = now[i];
    }
}

void recorder_extend_window(const struct recorder *recorder, uint64_t end_ns) {
    struct run *run = recorder->run;
    if (run->windowed && !recorder->paused) run->windows[run->window_count - 1].end_ns = end_ns;
}

void recorder_add(const struct recorder *recorder, struct count *sums, const struct reading *now,
                  const struct reading *before) {
    static const struct reading at_attach;
    for (size_t i = 0; i < recorder->run->event_count; i++) {
        struct count count = reading_since(&now[i], before ? &before[i] : &at_attach);
        assert(count.value <= now[i].value && "a reading never falls");
        count.reason = run_text(recorder->run, count.reason);
        count_add(&sums[i], count);
    }
}

void cpu_totals_add(struct run *run, struct cpu_counts **list, size_t *length, int cpu,
                    const struct count *counts) {
    size_t at = 0;
    while (at < *length && (*list)[at].cpu != cpu) at++;
    if (at == *length) *APPEND(*list, *length) = (struct cpu_counts){cpu, run_counts(run)};
    counts_add((*list)[at].totals, counts, run->event_count);
}
