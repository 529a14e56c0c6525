/* Processes that are pinned to one CPU take turns in its L2. A line that a process uses again
 * within its turn is safe. One that it uses in a later turn has to outlast all that the others have
 * used meanwhile, which is at least a turn of theirs. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/caches/contention.h"
#include "report/caches/estimate.h"

struct sweep {
    double footprints[WINDOWS]; /* the sum of those of the CPU's live processes; windows in ns */
    double integrals[WINDOWS];  /* of that, over the time so far */
    double **at_start;          /* by id: the integrals when a live process started */
};

static bool is_pinned(const struct run *run, const struct process *process, const void *context) {
    (void)run, (void)context;
    return process->curve_count && process->pinned_cpu >= 0;
}

static int compare_cpus(const void *one, const void *other) {
    const struct moment *a = one, *b = other;
    int cpu = a->process->pinned_cpu, other_cpu = b->process->pinned_cpu;
    if (cpu != other_cpu) return cpu < other_cpu ? -1 : 1;
    return a->ns != b->ns ? (a->ns < b->ns ? -1 : 1) : a->sign - b->sign;
}

static double footprint_in(const double bytes[WINDOWS], double ns) {
    double index = fmin(WINDOWS - 1, fmax(0, WINDOWS_PER_DOUBLING * log2(ns / FIRST_WINDOW)));
    return bytes[lround(index)];
}

/* Goes through the lines that the L2 held for the process alone, in slices of their distance. */
static struct missed lost_to(const struct level *l2, double lifetime_ns,
                             const double others[WINDOWS]) {
    enum { SLICES = 32 };
    const struct process *process = l2->process;
    double turns = fmax(1, (double)process->turns), slice = l2->bytes / SLICES;
    struct missed lost = {0};
    for (int i = 0; i < SLICES; i++) {
        double low = i * slice, turns_apart = turns * curve_fill_time(process, low + slice / 2);
        double between = footprint_in(others, fmax(1, turns_apart) * lifetime_ns / turns);
        double evicted = fmin(1, (low + slice + between - l2->bytes) / slice);
        if (evicted <= 0) continue;
        struct missed held =
            missed_add(estimate_change(l2, low), -1, estimate_change(l2, low + slice));
        lost = missed_add(lost, evicted * fmin(1, turns_apart), held);
    }
    return lost;
}

static void pass_moment(const struct run *run, struct sweep *sweep, const struct moment *moment,
                        struct contention *result) {
    const struct process *process = moment->process;
    double own[WINDOWS], others[WINDOWS], l2_bytes = cache_sizes_of(run->geometry).l2;
    double **at_start = &sweep->at_start[process->id];
    contention_footprints(process, moment->lifetime_ns, own);
    if (moment->sign > 0) *at_start = xcalloc(WINDOWS, sizeof **at_start);
    for (size_t i = 0; i < WINDOWS; i++) {
        own[i] = fmin(own[i], l2_bytes);
        sweep->footprints[i] += moment->sign * own[i];
        if (moment->sign > 0) (*at_start)[i] = sweep->integrals[i];
        others[i] = round((sweep->integrals[i] - (*at_start)[i]) / moment->lifetime_ns - own[i]);
    }
    if (moment->sign > 0) return;
    struct level l2 = estimate_l2(run, process);
    result->l2 = lost_to(&l2, moment->lifetime_ns, others);
    free(*at_start);
}

void contention_share_l2(const struct run *run, struct contention *results) {
    struct moment *moments = moments_of(run, is_pinned, NULL);
    size_t count = 0;
    while (moments[count].process) count++;
    qsort(moments, count, sizeof *moments, compare_cpus);
    struct sweep sweep = {.at_start = xcalloc(run->process_count, sizeof *sweep.at_start)};
    for (const struct moment *moment = moments; moment->process; moment++) {
        if (moment == moments || moment->process->pinned_cpu != moment[-1].process->pinned_cpu)
            sweep = (struct sweep){.at_start = sweep.at_start};
        else
            for (size_t i = 0; i < WINDOWS; i++)
                sweep.integrals[i] += sweep.footprints[i] * (moment->ns - moment[-1].ns);
        pass_moment(run, &sweep, moment, &results[moment->process->id]);
    }
    free(sweep.at_start);
    free(moments);
}
