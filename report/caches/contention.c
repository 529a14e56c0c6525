#include "report/caches/contention.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/caches/caches.h"
#include "report/caches/estimate.h"

/* A process that starts as another ends did not run beside it. */
static int compare_moments(const void *one, const void *other) {
    const struct moment *a = one, *b = other;
    if (a->ns != b->ns) return a->ns < b->ns ? -1 : 1;
    if (a->sign != b->sign) return a->sign - b->sign;
    return (a->process->id > b->process->id) - (a->process->id < b->process->id);
}

struct moment *moments_of(const struct run *run, process_filter *filter, const void *context) {
    struct moment *moments = xcalloc(2 * run->process_count + 1, sizeof *moments), *end = moments;
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        if (process->end_ns <= process->start_ns || !filter(run, process, context)) continue;
        *end++ = (struct moment){process->start_ns, process, 1};
        *end++ = (struct moment){process->end_ns, process, -1};
    }
    qsort(moments, end - moments, sizeof *moments, compare_moments);
    return moments;
}

void contention_footprints(const struct process *process, double run_length,
                           double bytes[WINDOWS]) {
    double parts[WINDOWS], step = exp2(1.0 / WINDOWS_PER_DOUBLING);
    parts[0] = FIRST_WINDOW / run_length;
    for (size_t i = 1; i < WINDOWS; i++) parts[i] = parts[i - 1] * step;
    curve_footprints(process, parts, WINDOWS, bytes);
}

struct contention *contention_find(const struct run *run) {
    struct contention *results = xcalloc(run->process_count, sizeof *results);
    struct cache_sizes sizes = cache_sizes_of(run->geometry);
    if (sizes.llc) contention_share_llc(run, results);
    if (sizes.l2) contention_share_l2(run, results);
    return results;
}

void contention_estimate(struct run *run) {
    struct contention *results = contention_find(run);
    for (size_t id = 0; id < run->process_count; id++) {
        struct process *process = run->processes[id];
        if (!process->curve_count) continue;
        process->beside_others =
            memcpy(run_counts(run), process->own, run->event_count * sizeof *process->own);
        estimate_apply(run, process->beside_others, results[id].l2, results[id].llc);
    }
    free(results);
}
