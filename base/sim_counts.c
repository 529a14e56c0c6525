#include "base/sim_counts.h"

#include <strings.h>

#include "base/memory.h"

#define COUNT(...) {__VA_ARGS__},
#define SAME_AS(...) {__VA_ARGS__, NULL},
const struct sim_event sim_events[] = {
#include "base/sim_counts.def"
};
const size_t sim_event_count = LENGTH(sim_events);

const struct sim_event *sim_event_find(const char *name) {
    for (size_t i = 0; name && i < sim_event_count; i++)
        if (strcasecmp(name, sim_events[i].name) == 0) return &sim_events[i];
    return NULL;
}

unsigned sim_event_traits(const char *name) {
    const struct sim_event *event = sim_event_find(name);
    return event ? event->traits : 0;
}

const char *sim_revision_change(unsigned revision) {
    static const char *const changes[SIM_REVISION + 1] = {
        [2] = "the cpu model now counts a rep instruction once, with an access for each line, and "
              "follows mremap, clflush, streaming stores, AVX-512 masks, AMX tiles and sharing "
              "between processes",
    };
    return revision <= SIM_REVISION ? changes[revision] : NULL;
}
