#include "tracer/cli/doctor/check.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "counters/events/recipes.h"
#include "report/figures/quantity.h"
#include "tracer/supervise.h"

/* The workload's first process builds the ring, and its child makes the loads. */
enum { CHASER = 1, PROCESSES = 2 };

static struct run *run_chase(struct source *source, const struct chase *chase, int cpu,
                             struct error *error) {
    char path[PATH_MAX], lines[24], loads[24], place[16];
    if (!file_find_helper("self-check", path)) {
        error_set(error, ENOENT, "libexec/papitree/self-check is not installed");
        return NULL;
    }
    snprintf(lines, sizeof lines, "%" PRIu64, chase->lines);
    snprintf(loads, sizeof loads, "%" PRIu64, chase->loads);
    snprintf(place, sizeof place, "%d", cpu);
    struct job job = {.command = (char *[]){path, lines, loads, place, NULL}};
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

/* NULL for an event that is none of the default ones. */
static struct measured_event *event_with_role(struct measurement *measurement, const char *role) {
    for (size_t i = 0; role && i < DEFAULT_EVENT_COUNT; i++)
        if (strcmp(default_events[i], role) == 0) return &measurement->events[i];
    return NULL;
}

static void record(struct measurement *measurement, const struct run *run,
                   const struct chase *chase) {
    for (size_t i = 0; i < run->event_count; i++) {
        struct measured_event *event = event_with_role(measurement, run->events[i].role);
        if (!event) continue;
        struct count count = run->processes[CHASER]->own[i];
        bool whole = count.state == COUNT_EXACT || count.state == COUNT_ESTIMATED;
        event->state = EVENT_RAN;
        event->per_load[chase->level] = whole ? (double)count.value / (double)chase->loads : NAN;
        if (!whole) error_set(&event->why, 0, "%s", count.reason ? count.reason : "no reading");
    }
}

static bool counts_caches(struct measurement *measurement, const struct source *source) {
    for (size_t i = 0; i < source->event_count; i++) {
        const struct measured_event *event = event_with_role(measurement, source->events[i].role);
        if (event && event >= &measurement->events[accesses_of(LEVEL_L1D)]) return true;
    }
    return false;
}

/* Destroys the source. If that has no cache event, only the smallest chase is run. */
static bool run_chases(struct measurement *measurement, struct source *source,
                       const struct chase chases[LEVELS], int cpu, struct error *error) {
    size_t count = counts_caches(measurement, source) ? LEVELS : 1;
    bool ran = true;
    for (size_t i = 0; ran && i < count; i++) {
        if (chases[i].lines == 0) continue;
        struct run *run = run_chase(source, &chases[i], cpu, error);
        ran = run != NULL;
        if (run) record(measurement, run, &chases[i]);
        if (run) run_destroy(run);
    }
    source_destroy(source);
    measurement->ran = true;
    return ran;
}

static enum traffic traffic_of(const struct source *source) {
    if (source->simulated) return ONLY_LOADS;
    struct machine machine;
    machine_identify(&machine);
    return recipe_for(&machine)->vendor == VENDOR_INTEL ? ONLY_LOADS : WITH_SPECULATION;
}

bool measure_chases(struct measurement *measurement, const struct request *request,
                    const struct chase chases[LEVELS], int cpu, struct error *error) {
    *measurement = (struct measurement){.source = request->source, .traffic = WITH_SPECULATION};
    for (size_t i = 0; i < DEFAULT_EVENT_COUNT; i++)
        for (size_t j = 0; j < LEVELS; j++) measurement->events[i].per_load[j] = -1;

    struct source *source = source_choose(request, error);
    if (source) measurement->traffic = traffic_of(source);
    if (source && !run_chases(measurement, source, chases, cpu, error)) return false;

    struct request alone = *request;
    for (size_t i = 0; i < DEFAULT_EVENT_COUNT; i++) {
        struct measured_event *event = &measurement->events[i];
        if (event->state == EVENT_RAN) continue;
        alone.events = default_events[i];
        source = source_choose(&alone, &event->why);
        if (!source)
            event->state = event->why.kind == ERROR_DEAD_COUNTER ? EVENT_DEAD : EVENT_UNAVAILABLE;
        else if (!run_chases(measurement, source, chases, cpu, error))
            return false;
    }
    return true;
}
