#include "counters/catalog.h"

#include "base/sim_counts.h"
#include "counters/events/event_names.h"
#include "counters/events/natives.h"
#include "counters/papi/papi.h"

static enum event_kind kind_of(const struct named_event *event) {
    if (event->type == TYPE_FROM_RECIPE) return EVENT_CACHE;
    return event->type == PERF_TYPE_SOFTWARE ? EVENT_SOFTWARE : EVENT_GENERIC;
}

bool catalog_each(enum event_kind kind,
                  void (*visit)(void *context, const char *name, const char *description),
                  void *context, struct error *error) {
    if (kind == EVENT_PRESET) return papi_preset_each(visit, context, error);
    if (kind == EVENT_NATIVE) return native_each(visit, context, error);
    if (kind == EVENT_TRACEPOINT) return tracepoint_each(visit, context, error);
    for (size_t i = 0; kind == EVENT_SIMULATED && i < sim_event_count; i++)
        if (sim_events[i].description)
            visit(context, sim_events[i].name, sim_events[i].description);
    for (size_t i = 0; i < named_event_count; i++)
        if (kind_of(&named_events[i]) == kind)
            visit(context, named_events[i].name, named_events[i].description);
    return true;
}
