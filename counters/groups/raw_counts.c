#include "counters/groups/raw_counts.h"

#include <stdlib.h>

struct member {
    uint64_t raw, enabled_ns, running_ns;
    uint64_t scaled; /* the estimate for the first `scaled_ns` of the time enabled */
    uint64_t scaled_ns;
    const char *lost;
};

struct raw_counts {
    const struct layout *layout;
    const char *partial_reason;
    uint64_t *highest; /* for each event: a difference of two terms could otherwise fall */
    struct member members[];
};

struct raw_counts *raw_counts_create(const struct layout *layout) {
    struct raw_counts *counts =
        calloc(1, sizeof *counts + layout->member_count * sizeof(struct member) +
                      layout->event_count * sizeof(uint64_t));
    if (!counts) return NULL;
    counts->layout = layout;
    counts->highest = (uint64_t *)&counts->members[layout->member_count];
    return counts;
}

void raw_counts_destroy(struct raw_counts *counts) {
    free(counts);
}

/* The gain since the last read is scaled by that period's own time_enabled / time_running, so the
 * estimate never falls. A period with no time_running is joined to the next one. */
void raw_counts_record(struct raw_counts *counts, size_t member, uint64_t raw, uint64_t enabled_ns,
                       uint64_t running_ns) {
    struct member *m = &counts->members[member];
    if (m->lost || raw < m->raw || running_ns < m->running_ns) return;
    if (enabled_ns < m->enabled_ns) enabled_ns = m->enabled_ns;
    uint64_t gain = raw - m->raw;
    uint64_t ran_ns = running_ns - m->running_ns;
    uint64_t unscaled_ns = enabled_ns - m->scaled_ns;
    if (ran_ns > 0 && ran_ns < unscaled_ns)
        gain = (uint64_t)((long double)gain * unscaled_ns / ran_ns + 0.5L);
    m->scaled += gain;
    if (ran_ns > 0) m->scaled_ns = enabled_ns;
    m->raw = raw;
    m->enabled_ns = enabled_ns;
    m->running_ns = running_ns;
}

uint64_t raw_counts_of(const struct raw_counts *counts, size_t member) {
    return counts->members[member].raw;
}

void raw_counts_lose(struct raw_counts *counts, size_t member, const char *reason) {
    if (!counts->members[member].lost) counts->members[member].lost = reason;
}

void raw_counts_mark_partial(struct raw_counts *counts, const char *reason) {
    counts->partial_reason = reason;
}

static struct reading read_event(struct raw_counts *counts, size_t index) {
    const struct resolved_event *event = &counts->layout->events[index];
    struct reading reading = {.state = COUNT_EXACT};
    int64_t sum = 0;
    const char *missing = counts->partial_reason;
    bool has_zero = false;
    for (size_t i = 0; i < event->term_count; i++) {
        const struct member *m = &counts->members[counts->layout->member_of[index][i]];
        sum += event->terms[i].weight * (int64_t)m->scaled;
        has_zero |= m->raw == 0;
        if (m->lost && !counts->partial_reason)
            missing = m->lost;
        else if (m->enabled_ns > 0 && m->running_ns == 0 && !missing)
            missing = REASON_NEVER_SCHEDULED;
        if (m->running_ns < m->enabled_ns || m->scaled != m->raw) reading.state = COUNT_ESTIMATED;
        /* The terms of one type of core are in one group, and have the same times. */
        if (i > 0 && event->terms[i].core == event->terms[i - 1].core) continue;
        reading.enabled_ns += m->enabled_ns;
        reading.running_ns += m->running_ns;
    }
    if (sum < 0 && !missing) missing = "what the event subtracts exceeded what it adds";
    if (event->has_silent_term && has_zero && !missing)
        missing = "one of the native events that it is made of read 0";
    if (sum > (int64_t)counts->highest[index]) counts->highest[index] = (uint64_t)sum;
    reading.value = counts->highest[index];
    reading.reason = missing;
    if (missing) reading.state = reading.value > 0 ? COUNT_PARTIAL : COUNT_NOT_COUNTED;
    return reading;
}

void raw_counts_read(struct raw_counts *counts, struct reading *readings) {
    for (size_t i = 0; i < counts->layout->event_count; i++) readings[i] = read_event(counts, i);
}
