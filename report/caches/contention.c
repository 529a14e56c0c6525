#include "report/caches/contention.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/caches/caches.h"
#include "report/caches/estimate.h"

static double counted_ns(const struct run *run, uint64_t ns) {
    if (!run->windowed) return (double)ns;
    double counted = 0;
    for (const struct window *window = run->windows;
         window < run->windows + run->window_count && window->start_ns < ns; window++)
        counted += (double)MIN(ns, window->end_ns) - (double)window->start_ns;
    return counted;
}

static size_t number_host(const char ***hosts, size_t *count, const char *host) {
    size_t number = 0;
    while (number < *count && strcmp((*hosts)[number], host) != 0) number++;
    if (number == *count) *APPEND(*hosts, *count) = host;
    return number;
}

/* Among merged ranks, each rank's processes follow its heading. */
struct life *lives_of(const struct run *run) {
    struct life *lives = xcalloc(run->process_count, sizeof *lives);
    const char **hosts = NULL;
    size_t host_count = 0;
    double origin = 0;
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        if (process->branch && process->branch->host)
            origin = (double)run->elapsed_ns *
                     (double)number_host(&hosts, &host_count, process->branch->host);
        lives[id] = (struct life){origin + counted_ns(run, process->start_ns),
                                  origin + counted_ns(run, process->end_ns)};
    }
    free(hosts);
    return lives;
}

/* A process that starts as another ends did not run beside it. */
static int compare_moments(const void *one, const void *other) {
    const struct moment *a = one, *b = other;
    if (a->ns != b->ns) return a->ns < b->ns ? -1 : 1;
    if (a->sign != b->sign) return a->sign - b->sign;
    return (a->process->id > b->process->id) - (a->process->id < b->process->id);
}

struct moment *moments_of(const struct run *run, process_filter *filter, const void *context) {
    struct moment *moments = xcalloc(2 * run->process_count + 1, sizeof *moments), *end = moments;
    struct life *lives = lives_of(run);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        double lifetime_ns = lives[id].end_ns - lives[id].start_ns;
        if (lifetime_ns <= 0 || !filter(run, process, context)) continue;
        *end++ = (struct moment){lives[id].start_ns, lifetime_ns, process, 1};
        *end++ = (struct moment){lives[id].end_ns, lifetime_ns, process, -1};
    }
    free(lives);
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
