/* source_choose: checks a request against what each source can do, and runs `auto`. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/word.h"
#include "counters/events/event_names.h"
#include "counters/none.h"
#include "counters/obstacles.h"
#include "counters/papi/papi.h"
#include "counters/papi/papi_presets.h"
#include "counters/perf/perf.h"
#include "counters/plan/plan.h"
#include "counters/sim/sim.h"
#include "counters/suggest.h"

static const struct {
    unsigned ability;
    const char *action;
} actions[] = {
    {CAN_COUNT_CPUS, "count whole CPUs (-a)"},
    {CAN_SPLIT_BY_CPU, "split counts by CPU (--per-cpu)"},
    {CAN_JOIN_RUNNING, "join a running process (-p)"},
    {CAN_SAMPLE, "sample call stacks (--stacks)"},
    {CAN_COUNT_SUBTREES, "count programs that run untraced"},
    {CAN_NAME_DATA, "name the data that misses (--data)"},
};

static struct plan *make_plan(const struct request *request, struct error *error) {
    if ((request->needs & CAN_COUNT_CPUS) && !obstacle_may_count_cpus(error)) return NULL;
    struct plan *plan = plan_create(request, papi_preset_expand, error);
    if (!plan && error->code == 0) suggest_events(request->events, error);
    return plan;
}

static struct source *probe_with(struct source *(*create)(struct plan *, unsigned, struct error *),
                                 const struct request *request, struct error *error) {
    struct plan *plan = make_plan(request, error);
    struct source *source = plan ? create(plan, request->needs, error) : NULL;
    if (!source) plan_destroy(plan);
    return source;
}

static struct source *probe_papi(const struct request *request, struct error *error) {
    return probe_with(papi_source_create, request, error);
}

static struct source *probe_perf(const struct request *request, struct error *error) {
    return probe_with(perf_source_create, request, error);
}

static struct source *probe_none(const struct request *request, struct error *error) {
    if (!request->events) return none_create();
    error_set(error, EINVAL, "--source=none counts no events");
    error_remedy(error, "drop -e, or choose another source");
    return NULL;
}

static const struct kind {
    const char *name;
    struct source *(*probe)(const struct request *, struct error *);
    unsigned abilities;
    const char *limit; /* why it can't do the rest */
} kinds[] = {
    {"papi", probe_papi, PAPI_ABILITIES, "PAPI can sample only its own process"},
    {"perf", probe_perf, PERF_ABILITIES, ""},
    {"sim", sim_probe, SIM_ABILITIES, "it sees only the programs that it starts, and no real CPU"},
    {"none", probe_none, NONE_ABILITIES, "it counts nothing"},
};

static bool configures_sim(const struct request *request) {
    return request->sim_cache || request->sim_engine || request->sim_model ||
           request->sim_only_count > 0;
}

static bool names_simulated_event(const struct request *request) {
    struct event_list list;
    struct error ignored;
    if (!event_list_parse(&list, request->events, &ignored)) return false;
    for (size_t i = 0; i < list.count; i++) {
        const struct named_event *named = named_event_find(list.names[i]);
        if (named && named->type == TYPE_SIMULATED) return true;
    }
    return false;
}

static bool needs_sim(const struct request *request) {
    return configures_sim(request) || (request->needs & CAN_NAME_DATA) ||
           names_simulated_event(request);
}

static bool can_serve(const struct kind *kind, const struct request *request, struct error *error) {
    if (configures_sim(request) && kind->probe != sim_probe) {
        error_set(error, EINVAL, "the --sim options mean nothing to --source=%s", kind->name);
        return error_remedy(error, "drop them, or use --source=sim");
    }
    if ((request->needs & CAN_NAME_DATA) && kind->probe != sim_probe) {
        error_set(error, EINVAL, "--data needs the simulator, not --source=%s", kind->name);
        return error_remedy(error, "drop --data, or use --source=sim");
    }
    for (size_t i = 0; i < LENGTH(actions); i++) {
        if (!(request->needs & actions[i].ability & ~kind->abilities)) continue;
        error_set(error, EINVAL, "the %s source cannot %s: %s", kind->name, actions[i].action,
                  kind->limit);
        if (actions[i].ability == CAN_NAME_DATA) return false;
        if (request->needs & CAN_NAME_DATA) return error_remedy(error, "drop --data");
        return error_remedy(error, "use --source=perf%s",
                            configures_sim(request) ? ", without the --sim options" : "");
    }
    return true;
}

static struct source *probe_named(const char *name, const struct request *request,
                                  struct error *error) {
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (word_is(name, kinds[i].name))
            return can_serve(&kinds[i], request, error) ? kinds[i].probe(request, error) : NULL;
    error_set(error, EINVAL, "there is no source '%s'", name);
    error_remedy(error, "choose auto, papi, perf, sim or none");
    return NULL;
}

/* PAPI if it can carry out the plan, and otherwise perf. */
static struct source *create_either(struct plan *plan, unsigned needs, struct error *error) {
    struct source *source =
        (needs & ~PAPI_ABILITIES) ? NULL : papi_source_create(plan, needs, error);
    return source ? source : perf_source_create(plan, needs, error);
}

static void tell(struct source *source, const char *line) {
    source_notice(source, "%s", line);
}

static void advise(struct source *source, const char *line) {
    size_t at = source->notice_count;
    if (*line) tell(source, line);
    if (source->notice_count > at) source->advice |= UINT32_C(1) << at;
}

/* Puts first among the source's notices why it was taken instead of the hardware. */
static struct source *explained(struct source *source, const struct error *obstacle,
                                void (*add)(struct source *, const char *), const char *instead) {
    const char *own[MAX_SOURCE_NOTICES];
    size_t own_count = source->notice_count;
    memcpy(own, source->notices, sizeof own);
    source->notice_count = 0;
    tell(source, obstacle->cause);
    advise(source, obstacle->remedy);
    add(source, instead);
    for (size_t i = 0; i < own_count; i++) {
        tell(source, own[i]);
        free((char *)own[i]);
    }
    return source;
}

static struct source *simulate(const struct request *request, const struct error *obstacle,
                               struct error *error) {
    struct source *source = probe_named("sim", request, error);
    if (!source) return NULL;
    return explained(source, obstacle, advise,
                     "simulating the caches instead, which is many times slower; "
                     "--source=none runs at full speed");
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
        if (!(list->implied & EVENT_BIT(i)))
            end = stpcpy(stpcpy(end, end == events ? "" : ","), list->names[i]);
    struct request rest = *request;
    rest.events = *events ? events : software_events(request->needs);
    struct error error;
    struct source *source = probe_perf(&rest, &error);
    if (!source) return NULL;

    char *instead = xasprintf("cache rates can't be had for %s here, not even by simulation; "
                              "counting only %s",
                              request->needs & CAN_COUNT_CPUS     ? "whole CPUs"
                              : request->needs & CAN_JOIN_RUNNING ? "a running process"
                              : request->needs & CAN_SPLIT_BY_CPU ? "each CPU"
                                                                  : "call stacks",
                              rest.events);
    explained(source, obstacle, tell, instead);
    free(instead);
    return source;
}

static struct source *count_nothing(const struct error *obstacle, const struct error *no_sim) {
    struct source *source = explained(none_create(), obstacle, tell, no_sim->cause);
    if (no_sim->code != EINVAL) advise(source, no_sim->remedy);
    tell(source, "cache rates can't be had; reporting only the tree, time and memory");
    return source;
}

static bool bars_every_event(const struct error *error) {
    return error->code == EACCES || error->code == EPERM || error->code == ENOSYS ||
           error->code == EBUSY;
}

/* On entry the error says why the hardware can't count. */
static struct source *fall_back(const struct request *request, const struct event_list *list,
                                struct error *error) {
    bool only_default = (size_t)__builtin_popcountll(list->implied) == list->count;
    if (!only_default && machine_has_pmu() && !bars_every_event(error)) return NULL;
    struct error no_sim;
    struct source *source = simulate(request, error, &no_sim);
    bool beyond_sim = request->needs & ~SIM_ABILITIES;
    if (!source && list->implied && (beyond_sim || (only_default && (request->needs & CAN_SAMPLE))))
        source = count_the_rest(request, list, error);
    if (source) return source;
    if (only_default && request->domain == DOMAIN_USER && !(request->needs & ~NONE_ABILITIES))
        return count_nothing(error, &no_sim);
    if (error->code == ENODEV) error_remedy(error, "%s", no_sim.cause);
    return NULL;
}

static bool has_cache_events(const struct source *source) {
    for (size_t i = 0; i < source->event_count; i++)
        if (source->events[i].role && strstr(source->events[i].role, "-misses")) return true;
    return false;
}

static struct source *probe_auto(const struct request *request, struct error *error) {
    struct event_list list;
    if (!event_list_parse(&list, request->events, error)) return NULL;
    struct source *source = probe_with(create_either, request, error);
    if (!source)
        return error->code == 0 || error->code == EINVAL ? NULL : fall_back(request, &list, error);
    if (!list.implied || has_cache_events(source)) return source;

    struct error obstacle;
    error_set(&obstacle, ENOENT, "this machine's hardware counters give no cache hit rate");
    struct source *simulated = simulate(request, &obstacle, error);
    if (!simulated) return source;
    source_destroy(source);
    return simulated;
}

struct source *source_choose(const struct request *request, struct error *error) {
    if (request->source && !word_is(request->source, "") && !word_is(request->source, "auto"))
        return probe_named(request->source, request, error);
    return needs_sim(request) ? probe_named("sim", request, error) : probe_auto(request, error);
}
