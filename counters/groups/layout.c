#include "counters/groups/layout.h"

#include <assert.h>
#include <string.h>

static uint16_t add_member(struct layout *layout, struct event_group *group,
                           const struct term *term) {
    size_t at = group->first;
    while (at < layout->member_count &&
           memcmp(&layout->members[at]->attr, &term->attr, sizeof term->attr) != 0)
        at++;
    if (at == layout->member_count) {
        layout->members[layout->member_count++] = term;
        group->count++;
    }
    return (uint16_t)at;
}

static void add_group(struct layout *layout, event_set set, int core) {
    struct event_group group = {.core = core, .first = layout->member_count};
    for (size_t i = 0; i < layout->event_count; i++) {
        const struct resolved_event *event = &layout->events[i];
        for (size_t j = 0; (set & EVENT_BIT(i)) && j < event->term_count; j++)
            if (event->terms[j].core == core)
                layout->member_of[i][j] = add_member(layout, &group, &event->terms[j]);
    }
    if (group.count > 0) layout->groups[layout->group_count++] = group;
}

void layout_build(struct layout *layout, const struct machine *machine,
                  const struct resolved_event *events, size_t event_count, const event_set *bins,
                  size_t bin_count) {
    assert(event_count <= MAX_EVENTS && bin_count <= MAX_EVENTS);
    layout->machine = machine;
    layout->events = events;
    layout->event_count = event_count;
    layout->multiplexed = bin_count > 1;
    layout->group_count = layout->member_count = 0;
    event_set all = 0;
    for (size_t i = 0; i < bin_count; i++) {
        for (int core = 0; core < (int)machine->core_count; core++)
            add_group(layout, bins[i], core);
        assert(!(all & bins[i])); /* member_of has one place for each event */
        all |= bins[i];
    }
    add_group(layout, all, SOFTWARE);
}
