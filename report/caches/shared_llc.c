/* An LRU cache holds what all its processes have used in some last window of time (Che and others,
 * 2002). So at each moment that window is the one in which their footprints add up to the LLC, and
 * each process misses as it would in a cache of the size of its own footprint. */
#include <math.h>
#include <stdlib.h>

#include "report/caches/contention.h"
#include "report/caches/estimate.h"

static const double cycles_per_instruction = 0.5; /* apart from misses */

/* One process may hold this much of an LLC: a step more than all, so that a window lies beyond. */
static const double most_held = 1.1;

struct sweep {
    const struct run *run;
    double llc_bytes, capacity;
    double usual_load;          /* the mean load of the processes, weighted by their CPU time */
    double footprints[WINDOWS]; /* the sum of those of the live processes */
    double full_ns[WINDOWS];    /* for how long each window has been the one that fills the LLC */
};

static bool has_curve(const struct run *run, const struct process *process, const void *context) {
    (void)run, (void)context;
    return process->curve_count && process->end_ns > process->start_ns;
}

/* How many CPUs it kept busy. */
static double load_of(const struct process *process) {
    return process->simulator_cpu_ns ? (double)process->simulator_cpu_ns / lifetime_ns(process) : 1;
}

static double usual_load(const struct run *run) {
    double weighted = 0, weights = 0;
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        if (!has_curve(run, process, NULL)) continue;
        double cpu_ns = load_of(process) * lifetime_ns(process);
        weighted += fmin(1, load_of(process)) * cpu_ns;
        weights += cpu_ns;
    }
    return weights ? weighted / weights : 1;
}

/* The simulator slows some programs more than others, so time is counted in estimated cycles, if
 * the run has their parts. NaN otherwise. */
static double cycles_of(const struct run *run, const struct process *process) {
    return estimate_counted(run, process->own, SIM_INSTRUCTIONS) * cycles_per_instruction +
           estimate_counted(run, process->own, SIM_MISS_COST);
}

/* With less of the LLC a process is slower, and so takes longer to fill what it has. Each window's
 * footprint is therefore found at the pace that the one before it allows. */
static void find_footprints(const struct sweep *sweep, const struct level *llc, double load,
                            double bytes[WINDOWS]) {
    const struct process *process = llc->process;
    double cycles = cycles_of(sweep->run, process), most = most_held * sweep->llc_bytes;
    if (!(cycles > 0)) {
        contention_footprints(process, load_of(process) * lifetime_ns(process) / load, bytes);
        for (size_t i = 0; i < WINDOWS; i++) bytes[i] = fmin(bytes[i], most);
        return;
    }
    double slowest = cycles + fmax(0, estimate_change(llc, REUSE_LEAST_SIZE).llc_cost);
    double at_slowest[WINDOWS], held = 0;
    contention_footprints(process, slowest / load, at_slowest);
    for (size_t i = 0; i < WINDOWS; i++) {
        if (held < most) {
            double now = held > REUSE_LEAST_SIZE
                             ? cycles + fmax(0, estimate_change(llc, held).llc_cost)
                             : slowest;
            size_t ahead = (size_t)lround(WINDOWS_PER_DOUBLING * fmax(0, log2(slowest / now)));
            held = fmax(held, at_slowest[i + ahead < WINDOWS ? i + ahead : WINDOWS - 1]);
        }
        bytes[i] = fmin(held, most);
    }
}

static void pass_time(struct sweep *sweep, double ns) {
    const double *sums = sweep->footprints;
    size_t beyond = 1;
    while (beyond < WINDOWS && sums[beyond] <= sweep->capacity) beyond++;
    if (beyond == WINDOWS) return;
    double room = sweep->capacity - sums[beyond - 1];
    double part = room > 0 ? room / (sums[beyond] - sums[beyond - 1]) : 0;
    sweep->full_ns[beyond - 1] += ns * (1 - part);
    sweep->full_ns[beyond] += ns * part;
}

/* A process's figures are means over its life: a sum over full_ns at its end, less that at its
 * start. One that mostly waits does its work in bursts, at the pace of the others. */
static void pass_moment(struct sweep *sweep, const struct moment *moment,
                        struct contention *result) {
    const struct process *process = moment->process;
    struct level llc = estimate_llc(sweep->run, process);
    double held[WINDOWS], usable[WINDOWS];
    find_footprints(sweep, &llc, load_of(process), held);
    find_footprints(sweep, &llc, fmax(load_of(process), sweep->usual_load), usable);
    for (size_t i = 0; i < WINDOWS; i++) {
        sweep->footprints[i] += moment->sign * held[i];
        if (!sweep->full_ns[i]) continue;
        double weight = -moment->sign * sweep->full_ns[i] / lifetime_ns(process);
        result->llc = missed_add(result->llc, weight, estimate_change(&llc, usable[i]));
        result->llc_held += weight * held[i];
    }
    if (moment->sign < 0 && result->llc.lines < 1) result->llc = (struct missed){0};
}

/* The scheduler is taken to spread processes evenly over the host's LLCs. */
void contention_share_llc(const struct run *run, struct contention *results) {
    int llcs = run->host_llcs > 0 ? run->host_llcs : 1, alive = 0;
    struct sweep sweep = {
        .run = run, .llc_bytes = cache_sizes_of(run->geometry).llc, .usual_load = usual_load(run)};
    sweep.capacity = sweep.llc_bytes * (1 + most_held * (llcs - 1));
    struct moment *moments = moments_of(run, has_curve, NULL);
    for (const struct moment *moment = moments; moment->process; moment++) {
        if (alive > llcs) pass_time(&sweep, (double)(moment->ns - moment[-1].ns));
        pass_moment(&sweep, moment, &results[moment->process->id]);
        alive += moment->sign;
    }
    free(moments);
}
