/* Which of the model's counts a run reports, and which one it samples. */
#pragma once

#include "counters/events/event_list.h"
#include "counters/sim/model/model.h"
#include "counters/source.h"

struct sim_events {
    struct event_list names;
    struct source_event events[MAX_EVENTS];
    enum sim_count counts[MAX_EVENTS];
    size_t count;
    const struct source_event *sampled; /* one of `events`, or NULL */
    bool breakdown;                     /* some event has the trait SIM_IN_BREAKDOWN */
};

/* `events` starts as zeroes. Fails on an event or a domain that the model doesn't have. */
bool sim_events_choose(struct sim_events *events, const struct request *request,
                       enum model_kind model, struct error *error);
