#include "counters/sim/events.h"

#include <string.h>

#include "base/memory.h"
#include "counters/events/event_names.h"

enum { IN_LRU = 1 << 0, MAY_SAMPLE = 1 << 1 };

static const struct simulated_event {
    const char *role;
    enum sim_count count;
    unsigned traits;
} simulated_events[] = {
    {"instructions", SIM_INSTRUCTIONS, IN_LRU},
    {"l1d-accesses", SIM_ACCESSES, IN_LRU},
    {"l1d-misses", SIM_MISSES, IN_LRU | MAY_SAMPLE},
    {"l2-accesses", SIM_MISSES, IN_LRU},
    {"l2-misses", SIM_MISSES + 1, IN_LRU | MAY_SAMPLE},
    {"llc-accesses", SIM_MISSES + 1, IN_LRU},
    {"llc-misses", SIM_MISSES + 2, IN_LRU | MAY_SAMPLE},
    {"memory-cost", SIM_COST, MAY_SAMPLE},
    {"prefetched-lines", SIM_PREFETCHED_LINES, MAY_SAMPLE},
    {"sharing-misses", SIM_SHARING_MISSES, MAY_SAMPLE},
    {"dtlb-accesses", SIM_ACCESSES, 0},
    {"dtlb-misses", SIM_TLB_MISSES, MAY_SAMPLE},
};

static const struct simulated_event *find_role(const char *role) {
    for (size_t i = 0; role && i < LENGTH(simulated_events); i++)
        if (strcmp(role, simulated_events[i].role) == 0) return &simulated_events[i];
    return NULL;
}

static void add(struct sim_events *events, const char *name, const struct simulated_event *event) {
    events->events[events->count] = (struct source_event){
        .name = name, .role = event->role, .terms = &event->role, .term_count = 1};
    events->counts[events->count++] = event->count;
}

static bool add_typed(struct sim_events *events, const char *name, enum model_kind model,
                      struct error *error) {
    const struct simulated_event *event = find_role(event_role(name));
    if (!event) {
        error_set(error, 0,
                  "cannot simulate the event '%s': the simulator has only instructions, the "
                  "accesses and misses of l1d, l2, llc and dtlb, memory-cost, prefetched-lines "
                  "and sharing-misses",
                  name);
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "count other events in a run of their own, with --source=perf");
    }
    if (model == MODEL_LRU && !(event->traits & IN_LRU)) {
        error_set(error, 0, "the lru cache model does not count '%s'", name);
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "drop that event, or use --sim-model=cpu");
    }
    add(events, name, event);
    return true;
}

static const struct source_event *with_role(const struct sim_events *events, const char *role) {
    for (size_t i = 0; i < events->count; i++)
        if (strcmp(events->events[i].role, role) == 0) return &events->events[i];
    return NULL;
}

/* Under the cpu model, `cache` also stands for the events that only that model has. */
static void add_implied(struct sim_events *events) {
    for (size_t i = 0; i < LENGTH(simulated_events) && events->count < MAX_EVENTS; i++) {
        const struct simulated_event *event = &simulated_events[i];
        if (!(event->traits & IN_LRU) && !with_role(events, event->role))
            add(events, event->role, event);
    }
}

/* The cost if it is counted, and otherwise the first event that can be sampled. */
static bool choose_sampled(struct sim_events *events, struct error *error) {
    events->sampled = with_role(events, "memory-cost");
    for (size_t i = 0; i < events->count && !events->sampled; i++)
        if (find_role(events->events[i].role)->traits & MAY_SAMPLE)
            events->sampled = &events->events[i];
    if (events->sampled) return true;
    error_set(error, 0, "the simulator samples only misses and their cost");
    error_classify(error, ERROR_BAD_REQUEST);
    return error_remedy(error, "add memory-cost, l1d-misses, l2-misses or llc-misses to -e");
}

bool sim_events_choose(struct sim_events *events, const struct request *request,
                       enum model_kind model, struct error *error) {
    if (request->domain != DOMAIN_USER) {
        error_set(error, 0, "the simulator sees only user mode");
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "drop --domain");
    }
    if (!event_list_parse(&events->names, request->events, error)) return false;
    for (size_t i = 0; i < events->names.count; i++)
        if (!add_typed(events, events->names.names[i], model, error)) return false;
    if (model == MODEL_CPU && events->names.implied) add_implied(events);
    return !(request->needs & CAN_SAMPLE) || choose_sampled(events, error);
}
