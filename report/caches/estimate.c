#include "report/caches/estimate.h"

#include <math.h>

/* How far a level's size on the curve may be from its real one. */
static const double most_offset = 0.25;

static enum sim_count count_of(const struct event *event) {
    const struct sim_event *simulated = sim_event_find(event->role);
    return simulated ? simulated->count : SIM_COUNTS;
}

double estimate_counted(const struct run *run, const struct count *counts, enum sim_count which) {
    for (size_t i = 0; i < run->event_count; i++)
        if (count_known(counts[i]) && count_of(&run->events[i]) == which)
            return (double)counts[i].value;
    return NAN;
}

static struct level level_of(const struct process *process, double bytes, double misses) {
    enum { HALVINGS = 16 };
    double low = bytes * (1 - most_offset), high = bytes * (1 + most_offset);
    for (int i = 0; i < HALVINGS && !isnan(misses); i++) {
        double middle = (low + high) / 2, there = curve_at(process, middle).misses;
        *(there > misses ? &low : &high) = middle;
    }
    double on_curve = (low + high) / 2;
    return (struct level){process, bytes, on_curve, curve_at(process, on_curve)};
}

/* The curve has no sharing misses, as no size would save them. */
static double sharing_misses(const struct run *run, const struct count *counts) {
    return fmax(0, estimate_counted(run, counts, SIM_SHARING_MISSES));
}

struct level estimate_l2(const struct run *run, const struct process *process) {
    return level_of(process, cache_sizes_of(run->geometry).l2,
                    estimate_counted(run, process->own, SIM_L2_MISSES) -
                        sharing_misses(run, process->own));
}

struct level estimate_llc(const struct run *run, const struct process *process) {
    return level_of(process, cache_sizes_of(run->geometry).llc,
                    estimate_counted(run, process->own, SIM_LLC_MISSES));
}

/* The offset says nothing about sizes that are twice or half the level's. */
struct missed estimate_change(const struct level *level, double bytes) {
    double ratio = fmax(bytes / level->bytes, level->bytes / bytes);
    double offset = (level->bytes_on_curve - level->bytes) * fmax(0, 2 / ratio - 1);
    return missed_add(curve_at(level->process, bytes + offset), -1, level->missed);
}

/* NaN for a count that the sizes of L2 and the LLC don't move. */
static double change_in(enum sim_count count, struct missed l2, struct missed llc) {
    if (count == SIM_L2_MISSES) return l2.misses;
    if (count == SIM_LLC_MISSES) return llc.misses;
    if (count == SIM_PREFETCHED_LINES) return l2.lines - l2.misses;
    if (count < SIM_COUNTS && sim_count_traits[count] & SIM_PAYS_FOR_LLC_MISSES)
        return l2.l2_cost + llc.llc_cost;
    return NAN;
}

bool estimate_moves(const struct event *event) {
    return !isnan(change_in(count_of(event), (struct missed){0}, (struct missed){0}));
}

/* A level can't miss more often than it is accessed, whatever the sample says. */
static void keep_within(const struct run *run, struct count *counts, enum sim_count misses,
                        enum sim_count accesses) {
    double most = estimate_counted(run, counts, accesses);
    for (size_t i = 0; i < run->event_count; i++)
        if ((double)counts[i].value > most && count_of(&run->events[i]) == misses)
            counts[i].value = (uint64_t)most;
}

void estimate_apply(const struct run *run, struct count *counts, struct missed l2,
                    struct missed llc) {
    const double most = 0x1p62;
    for (size_t i = 0; i < run->event_count; i++) {
        double change = change_in(count_of(&run->events[i]), l2, llc);
        if (isnan(change) || !count_known(counts[i])) continue;
        counts[i].value = (uint64_t)fmin(most, fmax(0, round((double)counts[i].value + change)));
    }
    keep_within(run, counts, SIM_L2_MISSES, SIM_L1_MISSES);
    keep_within(run, counts, SIM_LLC_MISSES, SIM_L2_MISSES);
}
