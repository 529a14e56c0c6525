#include "tracer/cli/mode_doctor_check.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "counters/self-check/workload.h"
#include "counters/sim/geometry.h"
#include "report/figures/quantity.h"
#include "tracer/supervise.h"

/* The ids of the workload's processes. */
enum { LOOP = 1, CHASE = 2, PROCESSES = 3 };

enum { MOST_LOOP_LINES = 128, LEAST_CHASE_LINES = 1 << 19, MOST_CHASE_LINES = 1 << 23 };

/* Counts for each load. Real CPUs add speculation, prefetches and page-table walks. */
static const struct expectation {
    size_t process;
    const char *role;
    double least, most;
} expectations[] = {
    {LOOP, "instructions", 1, 2},  {LOOP, "l1d-accesses", 0.95, 1.25},
    {LOOP, "l1d-misses", 0, 0.01}, {CHASE, "l1d-accesses", 0.95, 6},
    {CHASE, "l1d-misses", 0.8, 4}, {CHASE, "l2-misses", 0.7, 4},
    {CHASE, "llc-misses", 0.5, 4},
};

struct sizes {
    size_t lines[PROCESSES];
    bool exceeds_llc;
};

static struct sizes choose_sizes(const struct source *source) {
    struct geometry caches = geometry_from_sysfs("/sys/devices/system/cpu/cpu0/cache");
    struct error error;
    if (source->geometry) geometry_parse(&caches, source->geometry, &error);
    size_t l1 = (size_t)caches.levels[0].sets * caches.levels[0].ways, largest = 0;
    for (size_t i = 0; i < SIM_LEVELS; i++) {
        size_t lines = (size_t)caches.levels[i].sets * caches.levels[i].ways;
        if (lines > largest) largest = lines;
    }
    size_t loop = MOST_LOOP_LINES, chase = LEAST_CHASE_LINES;
    while (loop > 1 && loop > l1 / 2) loop /= 2;
    while (chase < 4 * largest && chase < MOST_CHASE_LINES) chase *= 2;
    return (struct sizes){{[LOOP] = loop, [CHASE] = chase}, chase >= 3 * largest};
}

static struct run *run_workload(struct source *source, const struct sizes *sizes,
                                struct error *error) {
    char path[PATH_MAX], loop[24], chase[24];
    if (!file_find_helper("self-check", path)) {
        error_set(error, 0, "libexec/papitree/self-check is not installed");
        return NULL;
    }
    snprintf(loop, sizeof loop, "%zu", sizes->lines[LOOP]);
    snprintf(chase, sizeof chase, "%zu", sizes->lines[CHASE]);
    struct job job = {.command = (char *[]){path, loop, chase, NULL}};
    struct run *run = NULL;
    fflush(stdout);
    if (supervise(&job, source, &run, error) > SUPERVISED_INTERRUPTED) return NULL;
    if (run->exit.kind == OUTCOME_CODE && run->exit.value == 0 && run->process_count == PROCESSES)
        return run;
    error_set(error, 0, "its workload ended with %s and %zu of %d processes",
              quantity_outcome(run->exit).text, run->process_count, PROCESSES);
    run_destroy(run);
    return NULL;
}

static const struct count *find_count(const struct run *run, const struct expectation *expected) {
    for (size_t i = 0; i < run->event_count; i++)
        if (run->events[i].role && strcmp(run->events[i].role, expected->role) == 0)
            return &run->processes[expected->process]->own[i];
    return NULL;
}

static bool compare(const struct expectation *expected, const struct count *count,
                    const struct sizes *sizes) {
    bool loop = expected->process == LOOP;
    double per_load =
        (double)count->value / (loop ? SELF_CHECK_LOOP_LOADS : SELF_CHECK_CHASE_LOADS);
    bool agrees = count_known(*count) && expected->least <= per_load && per_load <= expected->most;
    double kib = (double)sizes->lines[expected->process] * SELF_CHECK_LINE / 1024;
    printf("  %-5s  %-5s over %-9s  %-12s  ", agrees ? "ok" : "WRONG", loop ? "loop" : "chase",
           quantity_memory(kib).text, expected->role);
    if (count_known(*count))
        printf("%.3f per load, expected %g to %g\n", per_load, expected->least, expected->most);
    else
        printf("not counted: %s\n", count->reason ? count->reason : "no reading");
    return agrees;
}

static bool compare_all(const struct run *run, const struct sizes *sizes) {
    size_t compared = 0, wrong = 0;
    for (size_t i = 0; i < LENGTH(expectations); i++) {
        const struct count *count = find_count(run, &expectations[i]);
        if (!count || (!sizes->exceeds_llc && strcmp(expectations[i].role, "llc-misses") == 0))
            continue;
        compared++;
        wrong += !compare(&expectations[i], count, sizes);
    }
    if (wrong > 0)
        printf("  The counts disagree with the known answers in %zu of %zu checks: do not rely on "
               "those events here.\n",
               wrong, compared);
    else if (compared > 0)
        puts("  The counts agree with the known answers.");
    else
        puts("  Processes are followed, but there are no counts to check.");
    return wrong == 0;
}

bool doctor_check(struct source *source) {
    printf("\nSelf-check of %s\n", source->name);
    struct sizes sizes = source->event_count ? choose_sizes(source)
                                             : (struct sizes){.lines = {[LOOP] = 1, [CHASE] = 1}};
    struct error error;
    struct run *run = run_workload(source, &sizes, &error);
    if (!run) {
        printf("  It could not run: %s\n", error.cause);
        if (*error.remedy) printf("  Remedy: %s\n", error.remedy);
        return false;
    }
    bool agrees = compare_all(run, &sizes);
    run_destroy(run);
    return agrees;
}
