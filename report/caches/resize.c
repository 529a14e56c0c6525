/* --load with --sim-cache: the same run on a machine with another L2 or LLC. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "report/caches/caches.h"
#include "report/caches/estimate.h"

bool caches_check(const struct run *run, struct error *error) {
    if (!run_is_simulated(run)) {
        error_set(error, EINVAL, "the run was not simulated, so it has no miss curves%s",
                  run->event_count
                      ? "; with hardware counters, contention is in the measured figures already"
                      : "");
        return error_remedy(error, "run the command again with --source=sim --working-set");
    }
    for (size_t id = 0; id < run->process_count; id++)
        if (run->processes[id]->curve_count) return true;
    error_set(error, EINVAL, "the run was saved without miss curves");
    return error_remedy(error, "run the command again with --working-set");
}

static bool check_geometry(const struct run *run, const char *geometry, struct error *error) {
    struct cache_sizes old = cache_sizes_of(run->geometry), new = cache_sizes_of(geometry);
    if (!old.l2 || !old.llc) return error_set(error, EINVAL, "the run doesn't name its caches");
    if (strncmp(run->geometry, geometry, strcspn(geometry, ",") + 1) != 0)
        error_set(error, EINVAL, "a miss curve gives another L2 or LLC, but not another L1");
    else if ((new.l2 != old.l2 &&new.l2 < REUSE_LEAST_SIZE) ||
             (new.llc != old.llc &&new.llc < REUSE_LEAST_SIZE))
        error_set(error, EINVAL, "a miss curve starts at 64K, and says nothing of smaller caches");
    else
        return true;
    return error_remedy(error, "run the command again with that --sim-cache");
}

static void resize_process(const struct run *run, struct process *process, struct cache_sizes new) {
    if (process->curve_count) {
        struct level l2 = estimate_l2(run, process), llc = estimate_llc(run, process);
        estimate_apply(run, process->own, estimate_change(&l2, new.l2),
                       estimate_change(&llc, fmax(new.llc, new.l2)));
    }
    for (size_t i = 0; i < run->event_count; i++)
        if (process->own[i].state == COUNT_EXACT && estimate_moves(&run->events[i]))
            process->own[i] = (struct count){
                .value = process->own[i].value, .state = COUNT_ESTIMATED, .coverage = 1};
    process->beside_others = NULL;
}

/* For a part of a process or of the run, which has no curve of its own. */
static void withdraw(const struct run *run, struct count *counts) {
    for (size_t i = 0; i < run->event_count; i++)
        if (estimate_moves(&run->events[i]))
            counts[i] = (struct count){.state = COUNT_NOT_COUNTED,
                                       .reason = "only a whole process has a miss curve"};
}

static void resize_part(const struct run *run, const struct process *process, struct count *part,
                        size_t parts) {
    if (parts == 1)
        memcpy(part, process->own, run->event_count * sizeof *part);
    else
        withdraw(run, part);
}

static void withdraw_function(const struct run *run, const struct function_counts *function) {
    withdraw(run, function->own);
    withdraw(run, function->total);
    for (size_t i = 0; i < function->caller_count; i++) {
        withdraw(run, function->callers[i].own);
        withdraw(run, function->callers[i].total);
    }
}

static void resize_parts(const struct run *run, const struct process *process) {
    for (size_t i = 0; i < process->thread_count; i++)
        resize_part(run, process, process->threads[i].own, process->thread_count);
    for (size_t i = 0; i < process->exec_count; i++)
        resize_part(run, process, process->execs[i].own, process->exec_count);
    for (size_t i = 0; i < process->region_count; i++) withdraw(run, process->regions[i].own);
    for (size_t i = 0; i < process->function_count; i++)
        withdraw_function(run, &process->functions[i]);
}

static void withdraw_interval(const struct run *run, const struct interval *interval) {
    withdraw(run, interval->totals);
    for (size_t i = 0; i < interval->process_count; i++) withdraw(run, interval->processes[i].own);
}

bool caches_resize(struct run *run, const char *geometry, struct error *error) {
    if (!caches_check(run, error) || !check_geometry(run, geometry, error)) return false;
    if (strcmp(run->geometry, geometry) == 0) return true;
    memset(run->totals, 0, run->event_count * sizeof *run->totals);
    for (size_t id = 0; id < run->process_count; id++) {
        struct process *process = run->processes[id];
        resize_process(run, process, cache_sizes_of(geometry));
        resize_parts(run, process);
        counts_add(run->totals, process->own, run->event_count);
    }
    for (size_t i = 0; i < run->interval_count; i++) withdraw_interval(run, &run->intervals[i]);
    if (!run->simulated_geometry) run->simulated_geometry = run->geometry;
    run->geometry = run_text(run, geometry);
    if (run->sampled_event)
        run_notice(run, "the samples are those of the run with %s", run->simulated_geometry);
    return true;
}
