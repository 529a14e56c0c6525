/* An LRU cache holds what all its processes have used in some last window of time (Che and others,
 * 2002). So at each moment that window is the one in which their footprints add up to the LLC, and
 * each process misses as it would in a cache of the size of its own footprint.
 *
 * Where more processes are busy than there are CPUs, they run in time slices. A line that is used
 * again in a later slice competes with all of them, and one that is used again within a slice only
 * with those that are on a CPU. */
#include <math.h>
#include <stdlib.h>

#include "report/caches/contention.h"
#include "report/caches/estimate.h"

static const double cycles_per_instruction = 0.5; /* apart from misses */

static const double slice_cycles = 1e7; /* 3 ms or so, as Linux gives */

static const double least_share = 1e-6; /* any less is an error of rounding */

/* One process may hold this much of an LLC: a step more than all, so that a window lies beyond. */
static const double most_held = 1.1;

struct sweep {
    const struct run *run;
    double llc_bytes, capacity;
    double usual_load;          /* the mean load of the processes, weighted by their CPU time */
    double footprints[WINDOWS]; /* the sum of those of the live processes */
    double busy;                /* how many CPUs they could keep busy */
    /* For how long each window has been the one that fills the LLC: with the footprints of all of
     * them, and with those of as many as there are CPUs. */
    double full_ns[WINDOWS], full_in_slice_ns[WINDOWS];
};

static bool has_curve(const struct run *run, const struct process *process, const void *context) {
    (void)run, (void)context;
    return process->curve_count;
}

static double cpu_ns_of(const struct moment *moment) {
    uint64_t cpu_ns = moment->process->simulator_cpu_ns;
    return cpu_ns ? (double)cpu_ns : moment->lifetime_ns;
}

/* How many CPUs it kept busy. */
static double load_of(const struct moment *moment) {
    return cpu_ns_of(moment) / moment->lifetime_ns;
}

static double usual_load(const struct moment *moments) {
    double weighted = 0, weights = 0;
    for (const struct moment *moment = moments; moment->process; moment++) {
        weighted += fmin(1, load_of(moment)) * cpu_ns_of(moment);
        weights += cpu_ns_of(moment);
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
static void find_footprints(const struct sweep *sweep, const struct moment *moment,
                            const struct level *llc, double load, double bytes[WINDOWS]) {
    const struct process *process = llc->process;
    double cycles = cycles_of(sweep->run, process), most = most_held * sweep->llc_bytes;
    if (!(cycles > 0)) {
        contention_footprints(process, cpu_ns_of(moment) / load, bytes);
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

static void add_full_time(const double sums[WINDOWS], double capacity, double ns,
                          double full_ns[WINDOWS]) {
    size_t beyond = 1;
    while (beyond < WINDOWS && sums[beyond] <= capacity) beyond++;
    if (beyond == WINDOWS) return;
    double room = capacity - sums[beyond - 1];
    double part = room > 0 ? room / (sums[beyond] - sums[beyond - 1]) : 0;
    full_ns[beyond - 1] += ns * (1 - part);
    full_ns[beyond] += ns * part;
}

static void pass_time(struct sweep *sweep, double ns) {
    int cpus = sweep->run->host_cpus;
    add_full_time(sweep->footprints, sweep->capacity, ns, sweep->full_ns);
    if (cpus && cpus <= sweep->run->host_llcs) return;
    double jobs_per_cpu = cpus ? fmax(1, sweep->busy / cpus) : 1;
    add_full_time(sweep->footprints, sweep->capacity * jobs_per_cpu, ns, sweep->full_in_slice_ns);
}

/* Of the lines at this reuse distance, the share that are next used in a later time slice. */
static double outlasting_a_slice(const struct run *run, const struct process *process,
                                 double bytes) {
    return fmin(1, curve_fill_time(process, bytes) * cycles_of(run, process) / slice_cycles);
}

/* What the process has lost if it lived from the start of the sweep, times nanoseconds. It goes
 * from the longest window to the shortest, in each of which more lines are lost. */
static struct missed lost_so_far(const struct sweep *sweep, const struct level *llc,
                                 const double usable[WINDOWS]) {
    size_t shortest = 0;
    while (shortest < WINDOWS && !sweep->full_ns[shortest]) shortest++;
    struct missed sum = {0}, lost = {0}, between_slices = {0};
    double outlasting = 1;
    for (size_t i = WINDOWS; i-- > shortest;) {
        if (i == WINDOWS - 1 || usable[i] != usable[i + 1]) {
            struct missed more = missed_add(estimate_change(llc, usable[i]), -1, lost);
            if (more.lines) outlasting = outlasting_a_slice(sweep->run, llc->process, usable[i]);
            lost = missed_add(lost, 1, more);
            between_slices = missed_add(between_slices, outlasting, more);
        }
        sum = missed_add(sum, sweep->full_in_slice_ns[i], lost);
        sum = missed_add(sum, sweep->full_ns[i] - sweep->full_in_slice_ns[i], between_slices);
    }
    return sum;
}

/* A process's figures are means over its life: a sum over the windows at its end, less that at its
 * start. One that mostly waits does its work in bursts, at the pace of the others. */
static void pass_moment(struct sweep *sweep, const struct moment *moment,
                        struct contention *result) {
    const struct process *process = moment->process;
    struct level llc = estimate_llc(sweep->run, process);
    double held[WINDOWS], usable[WINDOWS], weight = -moment->sign / moment->lifetime_ns;
    find_footprints(sweep, moment, &llc, load_of(moment), held);
    find_footprints(sweep, moment, &llc, fmax(load_of(moment), sweep->usual_load), usable);
    for (size_t i = 0; i < WINDOWS; i++) {
        sweep->footprints[i] += moment->sign * held[i];
        result->llc_full += weight * sweep->full_ns[i];
        result->llc_held += weight * sweep->full_ns[i] * held[i];
    }
    sweep->busy += moment->sign * fmin(load_of(moment) / sweep->usual_load,
                                       fmax(1, (double)process->thread_count));
    result->llc = missed_add(result->llc, weight, lost_so_far(sweep, &llc, usable));
    if (moment->sign > 0) return;
    result->llc_held = result->llc_full > least_share ? result->llc_held / result->llc_full : 0;
    if (result->llc.lines < 1) result->llc = (struct missed){0};
}

/* The scheduler is taken to spread processes evenly over the host's LLCs. */
void contention_share_llc(const struct run *run, struct contention *results) {
    int llcs = run->host_llcs > 0 ? run->host_llcs : 1, alive = 0;
    struct moment *moments = moments_of(run, has_curve, NULL);
    struct sweep sweep = {.run = run,
                          .llc_bytes = cache_sizes_of(run->geometry).llc,
                          .usual_load = usual_load(moments)};
    sweep.capacity = sweep.llc_bytes * (1 + most_held * (llcs - 1));
    for (const struct moment *moment = moments; moment->process; moment++) {
        if (alive > llcs) pass_time(&sweep, moment->ns - moment[-1].ns);
        pass_moment(&sweep, moment, &results[moment->process->id]);
        alive += moment->sign;
    }
    free(moments);
}
