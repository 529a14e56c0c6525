#include "counters/sim/events.h"

#include <stdio.h>
#include <string.h>

#include "counters/events/event_names.h"

enum { LIST_SIZE = 400 };

static void add(struct sim_events *events, const char *name, const struct sim_event *event) {
    events->events[events->count] = (struct source_event){
        .name = name, .role = event->name, .terms = &event->name, .term_count = 1};
    events->counts[events->count++] = event->count;
    events->breakdown |= (event->traits & SIM_IN_BREAKDOWN) != 0;
}

static const char *list_events(char text[LIST_SIZE]) {
    size_t used = 0;
    for (size_t i = 0; i < sim_event_count && used < LIST_SIZE; i++)
        used +=
            snprintf(text + used, LIST_SIZE - used, "%s%s", used ? ", " : "", sim_events[i].name);
    return text;
}

static bool add_typed(struct sim_events *events, const char *name, enum model_kind model,
                      struct error *error) {
    const struct sim_event *event = sim_event_find(event_role(name));
    if (!event) {
        char list[LIST_SIZE];
        error_set(error, 0, "cannot simulate the event '%s': the simulator has only %s", name,
                  list_events(list));
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "count other events in a run of their own, with --source=perf");
    }
    if (model == MODEL_LRU && !(event->traits & SIM_IN_LRU)) {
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
    for (size_t i = 0; i < sim_event_count && events->count < MAX_EVENTS; i++) {
        const struct sim_event *event = &sim_events[i];
        if (!(event->traits & (SIM_IN_LRU | SIM_IN_BREAKDOWN)) && !with_role(events, event->name))
            add(events, event->name, event);
    }
}

static bool add_breakdown(struct sim_events *events, enum model_kind model, struct error *error) {
    if (model == MODEL_LRU) {
        error_set(error, 0, "the lru cache model cannot say where the time goes (--breakdown)");
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "drop --breakdown, or use --sim-model=cpu");
    }
    for (size_t i = 0; i < sim_event_count && events->count < MAX_EVENTS; i++) {
        const struct sim_event *event = &sim_events[i];
        bool needed = (event->traits & SIM_IN_BREAKDOWN) || event->count == SIM_INSTRUCTIONS ||
                      event->count == SIM_MISS_COST;
        if (needed && !with_role(events, event->name)) add(events, event->name, event);
    }
    return true;
}

/* The cost of misses, or else the whole cost, or else the first event that can be sampled. */
static bool choose_sampled(struct sim_events *events, struct error *error) {
    events->sampled = with_role(events, "miss-cost");
    if (!events->sampled) events->sampled = with_role(events, "memory-cost");
    for (size_t i = 0; i < events->count && !events->sampled; i++)
        if (sim_event_traits(events->events[i].role) & SIM_MAY_SAMPLE)
            events->sampled = &events->events[i];
    if (events->sampled) return true;
    error_set(error, 0, "the simulator samples only misses and their cost");
    error_classify(error, ERROR_BAD_REQUEST);
    return error_remedy(error, "add miss-cost, l1d-misses, l2-misses or llc-misses to -e");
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
    if (request->breakdown && !add_breakdown(events, model, error)) return false;
    return !(request->needs & CAN_SAMPLE) || choose_sampled(events, error);
}
