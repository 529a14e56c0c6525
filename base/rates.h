/* The ratios that papitree and libpapitree derive from two counts. A rate names its halves by
 * role: an event's one canonical name, however the user spelled it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum rate_kind {
    RATE_HIT,          /* 1 - part/whole, shown as a percentage */
    RATE_MISS,         /* part/whole, shown as a percentage */
    RATE_RATIO,        /* part/whole */
    RATE_PER_THOUSAND, /* 1000 * part/whole */
};

struct rate {
    const char *name, *heading;
    enum rate_kind kind;
    const char *part, *whole;
};

extern const struct rate rates[];
extern const size_t rate_count;

/* Never clamped. NaN when `whole` is 0. */
double rate_value(const struct rate *rate, uint64_t part, uint64_t whole);

/* Whether an event counts misses of some cache, TLB or predictor. `role` may be NULL. */
bool event_counts_misses(const char *name, const char *role);
