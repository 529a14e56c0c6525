#include "counters/source_table.h"

#include "counters/catalog.h"
#include "counters/obstacles.h"
#include "counters/papi/papi.h"
#include "counters/perf/perf.h"
#include "counters/plan/plan.h"

static struct source *probe_with(struct source *(*create)(struct plan *, unsigned, struct error *),
                                 const struct request *request, struct error *error) {
    if ((request->needs & CAN_COUNT_CPUS) && !obstacle_may_count_cpus(error)) return NULL;
    struct plan *plan = plan_create(request, papi_preset_expand, error);
    if (!plan && error->kind == ERROR_UNKNOWN_NAME) suggest_events(request->events, error);
    struct source *source = plan ? create(plan, request->needs, error) : NULL;
    if (!source) plan_destroy(plan);
    return source;
}

/* The first perf_event_open can take 20 ms (see papi_warm_up). If PAPI is likely to be used, it is
 * started during that wait. */
static void expect_papi(const struct request *request) {
    if ((request->needs & ~PAPI_ABILITIES) || !machine_has_uniform_pmu()) return;
    papi_warm_up();
}

struct source *probe_papi(const struct request *request, struct error *error) {
    expect_papi(request);
    return probe_with(papi_source_create, request, error);
}

struct source *probe_perf(const struct request *request, struct error *error) {
    return probe_with(perf_source_create, request, error);
}

static struct source *create_either(struct plan *plan, unsigned needs, struct error *error) {
    struct source *source =
        (needs & ~PAPI_ABILITIES) ? NULL : papi_source_create(plan, needs, error);
    return source ? source : perf_source_create(plan, needs, error);
}

struct source *probe_papi_or_perf(const struct request *request, struct error *error) {
    expect_papi(request);
    return probe_with(create_either, request, error);
}
