#include "counters/sim/model/cpu/sharing_mappings.h"

#include "counters/sim/model/cpu/pages.h"

/* When the list is full, the last entry gives way: a server maps what it shares early. */
static void add(struct shared_mappings *mappings, struct shared_mapping mapping) {
    uint32_t at = 0;
    while (at + 1 < MAX_SHARED_MAPPINGS && mappings->list[at].size) at++;
    mappings->list[at] = mapping;
    if (at >= mappings->count) mappings->count = at + 1;
}

static void forget(struct shared_mappings *mappings, uint64_t start, uint64_t end) {
    for (uint32_t i = 0; i < mappings->count; i++) {
        struct shared_mapping old = mappings->list[i];
        uint64_t old_end = old.start + old.size;
        if (!old.size || old_end <= start || end <= old.start) continue;
        mappings->list[i].size = old.start < start ? start - old.start : 0;
        if (end < old_end)
            add(mappings, (struct shared_mapping){end, old_end - end, old.place + end - old.start});
    }
}

static uint64_t place_of(struct shared_lines *lines, const struct memory_change *change) {
    uint64_t object =
        change->object ? change->object : ~__atomic_add_fetch(&lines->last_id, 1, __ATOMIC_RELAXED);
    return (object * 0x9e3779b97f4a7c15 >> 28 << PAGE_BITS) + change->offset;
}

/* Whether the old pages were shared, and if so where. */
static bool find_remapped(const struct shared_mappings *mappings,
                          const struct memory_change *change, uint64_t *place) {
    struct record_halves first = shared_mappings_place(
        mappings, (struct record_halves){change->old_start, (uint16_t)(change->old_start >> 32)});
    *place = address_of(first.low, first.high);
    return kind_of(first.high) != RECORD_HINT;
}

void shared_mappings_change(struct shared_mappings *mappings, const struct memory_change *change) {
    if (!mappings->lines || change->event == MEMORY_FILLED || change->event == MEMORY_HUGE_PAGES)
        return;
    struct shared_mapping mapping = {change->start, change->size, 0};
    bool is_shared = change->event == MEMORY_SHARED;
    if (is_shared) mapping.place = place_of(mappings->lines, change);
    if (change->event == MEMORY_REMAPPED)
        is_shared = find_remapped(mappings, change, &mapping.place);
    forget(mappings, change->start, change->start + change->size);
    if (is_shared) add(mappings, mapping);
}
