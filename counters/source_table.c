#include "counters/source_table.h"

#include <errno.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/patterns.h"
#include "counters/papi/papi.h"
#include "counters/perf/perf.h"
#include "counters/sim/sim.h"

const struct source_type source_types[] = {
    {"papi", probe_papi, "PAPI can sample only its own process", PAPI_ABILITIES, .uses_pmu = true},
    {"perf", probe_perf, "it sees no addresses", PERF_ABILITIES, .uses_pmu = true},
    {"sim", sim_probe, "it sees no real CPU", SIM_ABILITIES, .takes_sim_options = true},
    {"none", none_probe, "it counts nothing", NONE_ABILITIES, .uses_pmu = false},
};
const size_t source_type_count = LENGTH(source_types);

static const struct {
    unsigned ability;
    const char *action;
} actions[] = {
    {CAN_COUNT_CPUS, "count whole CPUs (-a)"},
    {CAN_SPLIT_BY_CPU, "split counts by CPU (--per-cpu)"},
    {CAN_JOIN_RUNNING, "join a running process (-p)"},
    {CAN_SAMPLE, "sample call stacks (--stacks)"},
    {CAN_COUNT_SUBTREES, "count programs that run untraced"},
};

bool request_has_sim_options(const struct request *request) {
    return request->sim_cache || request->sim_engine || request->sim_model ||
           request->sim_only_count > 0;
}

static bool can_serve(const struct source_type *type, const struct request *request,
                      struct error *error) {
    unsigned missing = request->needs & ~type->abilities;
    if (request_has_sim_options(request) && !type->takes_sim_options) {
        error_set(error, EINVAL, "the --sim options mean nothing to --source=%s", type->name);
        return error_remedy(error, "drop them, or use --source=sim");
    }
    if (request->fast && !type->takes_sim_options) {
        error_set(error, EINVAL, "--fast is a way to simulate, and means nothing to --source=%s",
                  type->name);
        return error_remedy(error, "drop --fast, or use --source=sim");
    }
    if (request->working_set && !type->takes_sim_options) {
        error_set(error, EINVAL,
                  "--working-set and --contention need the simulator, not --source=%s%s",
                  type->name,
                  type->uses_pmu
                      ? ": with hardware counters, contention is in the measured figures already"
                      : "");
        return error_remedy(error, "drop them, or use --source=sim");
    }
    if (missing & CAN_NAME_DATA) {
        error_set(error, EINVAL, "--data needs the simulator, not --source=%s", type->name);
        return error_remedy(error, "drop --data, or use --source=sim");
    }
    for (size_t i = 0; i < LENGTH(actions); i++) {
        if (!(missing & actions[i].ability)) continue;
        error_set(error, EINVAL, "the %s source cannot %s: %s", type->name, actions[i].action,
                  type->limit);
        if (request->needs & CAN_NAME_DATA) return error_remedy(error, "drop --data");
        return error_remedy(error, "use --source=perf%s",
                            request_has_sim_options(request) ? ", without the --sim options" : "");
    }
    return true;
}

static void refuse_name(const char *name, struct error *error) {
    char names[256] = "";
    size_t length = 0;
    for (size_t i = 0; i < source_type_count && length < sizeof names; i++)
        length += snprintf(names + length, sizeof names - length, "%s%s",
                           i + 1 < source_type_count ? ", " : " or ", source_types[i].name);
    error_set(error, EINVAL, "there is no source '%s'", name);
    error_classify(error, ERROR_UNKNOWN_NAME);
    error_remedy(error, "choose auto%s", names);
}

struct source *source_probe(const char *name, const struct request *request, struct error *error) {
    for (const struct source_type *type = source_types; type < source_types + source_type_count;
         type++) {
        if (!word_is(name, type->name)) continue;
        if (can_serve(type, request, error)) return type->probe(request, error);
        error_classify(error, ERROR_BAD_REQUEST);
        return NULL;
    }
    refuse_name(name, error);
    return NULL;
}
