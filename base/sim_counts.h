/* What the simulator counts, from the table in sim_counts.def. */
#pragma once

#include <stddef.h>

enum sim_trait {
    SIM_IN_LRU = 1 << 0,              /* both models count it; otherwise only the cpu model does */
    SIM_MAY_SAMPLE = 1 << 1,          /* --stacks can sample it */
    SIM_IS_MISS = 1 << 2,             /* it counts the misses of a cache or a TLB */
    SIM_IN_CYCLES = 1 << 3,           /* it is an estimate, in cycles */
    SIM_PAYS_FOR_LLC_MISSES = 1 << 4, /* each adds up to SIM_MEMORY_LATENCY cycles to it */
    SIM_IN_BREAKDOWN = 1 << 5,        /* it takes time to count, so it has to be asked for */
};

enum { SIM_MEMORY_LATENCY = 250 };

#define SAME_AS(...)
#define COUNT(id, ...) id,
enum sim_count {
#include "base/sim_counts.def"
    SIM_COUNTS
};
#undef COUNT

/* For code that runs in a simulated process, where nothing relocates the pointers in sim_events. */
#define COUNT(id, name, heading, noun, traits, description) traits,
static const unsigned sim_count_traits[SIM_COUNTS] = {
#include "base/sim_counts.def"
};
#undef COUNT
#undef SAME_AS

struct sim_event {
    enum sim_count count;
    const char *name;           /* which is also its role */
    const char *heading, *noun; /* both NULL if the name serves */
    unsigned traits;            /* enum sim_trait */
    const char *description;    /* NULL unless only the simulator counts it */
};

extern const struct sim_event sim_events[];
extern const size_t sim_event_count;

/* By role, or by name in any letter case. NULL if there is none, or if `name` is NULL. */
const struct sim_event *sim_event_find(const char *name);

/* The traits of that event, or 0. */
unsigned sim_event_traits(const char *name);

/* Rises whenever a correction moves the counts. A saved run without one has revision 1. */
enum { SIM_REVISION = 2 };

/* What a revision corrected in the one before it, as a clause without a full stop. NULL for
 * revision 1, and for one that is newer than this program. */
const char *sim_revision_change(unsigned revision);
