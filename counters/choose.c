/* source_choose: takes the source that was named, or else the best one that works here. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/patterns.h"
#include "counters/events/event_list.h"
#include "counters/events/event_names.h"
#include "counters/machine.h"
#include "counters/obstacles.h"
#include "counters/sim/sim.h"
#include "counters/source_table.h"

static bool names_simulated_event(const struct request *request) {
    struct event_list list;
    struct error ignored;
    if (!event_list_parse(&list, request->events, &ignored)) return false;
    for (size_t i = 0; i < list.count; i++)
        if (event_is_only_simulated(list.names[i])) return true;
    return false;
}

static bool needs_sim(const struct request *request) {
    return request_has_sim_options(request) || (request->needs & CAN_NAME_DATA) ||
           request->working_set || request->fast || names_simulated_event(request);
}

/* Takes the simulator because the hardware can't count, and says why before the run. A missing PMU
 * is common and gets one line; any other obstacle also gets its remedy. */
static struct source *simulate(const struct request *request, const struct error *obstacle,
                               struct error *error) {
    struct source *source = source_probe("sim", request, error);
    if (!source) return NULL;
    struct error cause = *obstacle;
    if (obstacle->kind == ERROR_NO_PMU)
        obstacle_no_pmu(&cause);
    else
        source_prepend(source, NOTICE_ADVICE, obstacle->remedy);
    char *line =
        xasprintf("%s, so the caches are simulated, which is slower (--source=sim hides this line)",
                  cause.cause);
    source_prepend(source, NOTICE_ADVICE, line);
    free(line);
    return source;
}

/* Says why the source counts less than was asked for, and what it counts instead. */
static void explain_loss(struct source *source, const struct error *obstacle, const char *instead) {
    source_prepend(source, NOTICE_PLAIN, instead);
    source_prepend(source, NOTICE_ADVICE, obstacle->remedy);
    source_prepend(source, NOTICE_PLAIN, obstacle->cause);
}

/* What the kernel can count with no PMU, in place of `cache`. The first is the one to sample. */
static const char *software_events(unsigned needs) {
    if (needs & CAN_COUNT_CPUS) return "page-faults,context-switches,cpu-migrations";
    if (needs & (CAN_SPLIT_BY_CPU | CAN_SAMPLE)) return "task-clock,page-faults";
    return "page-faults";
}

static struct source *count_the_rest(const struct request *request, const struct event_list *list,
                                     const struct error *obstacle) {
    char events[MAX_EVENTS * MAX_EVENT_NAME] = "", *end = events;
    for (size_t i = 0; i < list->count; i++)
        if (!(list->implied >> i & 1))
            end = stpcpy(stpcpy(end, end == events ? "" : ","), list->names[i]);
    struct request rest = *request;
    rest.events = *events ? events : software_events(request->needs);
    struct error error;
    struct source *source = probe_perf(&rest, &error);
    if (!source) return NULL;

    char *instead =
        request->needs & CAN_JOIN_RUNNING && !(request->needs & ~SIM_ABILITIES)
            ? xasprintf("counting only %s; for cache rates, --source=sim puts the simulator into "
                        "the running process",
                        rest.events)
            : xasprintf("cache rates can't be had for %s here, not even by simulation; "
                        "counting only %s",
                        request->needs & CAN_COUNT_CPUS     ? "whole CPUs"
                        : request->needs & CAN_SPLIT_BY_CPU ? "each CPU"
                                                            : "call stacks",
                        rest.events);
    explain_loss(source, obstacle, instead);
    free(instead);
    return source;
}

static struct source *count_nothing(const struct error *obstacle, const struct error *no_sim) {
    struct source *source = none_create();
    source_notice(source, "cache rates can't be had; reporting only the tree, time and memory");
    if (!error_is_users(no_sim)) source_prepend(source, NOTICE_ADVICE, no_sim->remedy);
    explain_loss(source, obstacle, no_sim->cause);
    return source;
}

static bool bars_every_event(const struct error *error) {
    return error->kind == ERROR_FORBIDDEN || error->kind == ERROR_COUNTERS_BUSY;
}

/* On entry the error says why the hardware can't count. */
static struct source *fall_back(const struct request *request, const struct event_list *list,
                                struct error *error) {
    bool only_default = (size_t)__builtin_popcountll(list->implied) == list->count;
    if (!only_default && machine_has_pmu() && !bars_every_event(error)) return NULL;
    struct error no_sim;
    struct source *source = simulate(request, error, &no_sim);
    bool beyond_sim = request->needs & (~SIM_ABILITIES | CAN_JOIN_RUNNING);
    bool may_count_less = list->implied && !request->breakdown;
    if (!source && may_count_less &&
        (beyond_sim || (only_default && (request->needs & CAN_SAMPLE))))
        source = count_the_rest(request, list, error);
    if (source) return source;
    if (no_sim.kind == ERROR_CANNOT_TRACE) {
        *error = no_sim;
        return NULL;
    }
    if (may_count_less && only_default && request->domain == DOMAIN_USER &&
        !(request->needs & ~NONE_ABILITIES))
        return count_nothing(error, &no_sim);
    if (error->kind == ERROR_NO_PMU) error_remedy(error, "%s", no_sim.cause);
    return NULL;
}

static bool has_cache_events(const struct source *source) {
    for (size_t i = 0; i < source->event_count; i++)
        if (role_is_cache_miss(source->events[i].role)) return true;
    return false;
}

static bool has_role(const struct source *source, const char *role) {
    for (size_t i = 0; i < source->event_count; i++)
        if (source->events[i].role && strcmp(source->events[i].role, role) == 0) return true;
    return false;
}

/* The figure that the run is for, if the hardware does not give it; else NULL. */
static const char *find_missing(const struct source *source, const struct request *request,
                                const struct event_list *list) {
    if (request->breakdown && !(has_role(source, "cycles") && has_role(source, "instructions")))
        return "IPC";
    return list->has_cache && !has_cache_events(source) ? "cache hit rate" : NULL;
}

static struct source *probe_auto(const struct request *request, struct error *error) {
    struct event_list list;
    if (!event_list_for_hardware(&list, request, error)) return NULL;
    struct source *source = probe_papi_or_perf(request, error);
    if (!source) return error_is_users(error) ? NULL : fall_back(request, &list, error);
    const char *missing = find_missing(source, request, &list);
    if (!missing) return source;

    struct error obstacle;
    error_set(&obstacle, ENOENT, "this machine's hardware counters give no %s", missing);
    error_remedy(&obstacle, "papitree --doctor shows why");
    struct source *simulated = simulate(request, &obstacle, error);
    if (!simulated) return source;
    source_destroy(source);
    return simulated;
}

static struct source *choose(const struct request *request, struct error *error) {
    if (request->source && !word_is(request->source, "") && !word_is(request->source, "auto"))
        return source_probe(request->source, request, error);
    return needs_sim(request) ? source_probe("sim", request, error) : probe_auto(request, error);
}

struct source *source_choose(const struct request *request, struct error *error) {
    struct source *source = choose(request, error);
    if (!source) return NULL;
    assert(source->event_count <= MAX_EVENTS);
    assert(source->simulated == (source->geometry != NULL));
    assert(!(request->needs & ~source->abilities & ~CAN_READ_DEAD));
    return source;
}
