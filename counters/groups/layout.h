/* Which of the events' terms share a kernel group, and so are always counted at the same time. */
#pragma once

#include "counters/events/event.h"

/* Bit N stands for event N. */
typedef uint64_t event_set;
#define EVENT_BIT(index) (UINT64_C(1) << (index))

enum { MAX_MEMBERS = MAX_EVENTS * MAX_TERMS, MAX_GROUPS = MAX_EVENTS * MAX_CORE_TYPES + 1 };

struct event_group {
    int core; /* or SOFTWARE */
    size_t first, count;
};

struct layout {
    const struct machine *machine;
    const struct resolved_event *events;
    size_t event_count;
    bool multiplexed; /* the hardware groups of a core have to take turns */

    struct event_group groups[MAX_GROUPS];
    size_t group_count;
    const struct term
        *members[MAX_MEMBERS]; /* a term that events of one group share is here once */
    size_t member_count;
    uint16_t member_of[MAX_EVENTS][MAX_TERMS];
};

/* Each bin becomes one group on each type of core; all software terms form one more. The layout
 * borrows its arguments. */
void layout_build(struct layout *layout, const struct machine *machine,
                  const struct resolved_event *events, size_t event_count, const event_set *bins,
                  size_t bin_count);
