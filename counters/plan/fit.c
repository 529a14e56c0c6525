#include "counters/plan/trial.h"

#include <string.h>

#include "base/memory.h"
#include "base/rates.h"

static bool fits(const struct trial *trial, event_set set) {
    struct error error;
    return trial_run(trial, set, NULL, &error);
}

static bool counts_together(const struct trial *trial, event_set set) {
    struct error error;
    struct silence silence;
    return trial_run(trial, set, &silence, &error) && !silence.dead;
}

event_set fit_with_role(const struct trial *trial, event_set set, const char *role) {
    event_set found = 0;
    for (size_t i = 0; i < trial->event_count; i++)
        if (trial->events[i].role && strcmp(trial->events[i].role, role) == 0)
            found |= EVENT_BIT(i);
    return found & set;
}

/* Merges two of the bins if they fit together, leaving the later one empty. */
static void try_merge(const struct trial *trial, event_set *a, event_set *b) {
    if (a == b || !*a || !*b || !fits(trial, *a | *b)) return;
    event_set both = *a | *b;
    *a = *b = 0;
    *(a < b ? a : b) = both;
}

static event_set *bin_of(event_set *bins, event_set event) {
    while (!(*bins & event)) bins++;
    return bins;
}

size_t fit_into_bins(const struct trial *trial, event_set set, event_set *bins) {
    size_t count = trial->event_count;
    for (size_t i = 0; i < count; i++) bins[i] = set & EVENT_BIT(i);
    for (size_t i = 0; i < rate_count; i++) {
        event_set part = fit_with_role(trial, set, rates[i].part);
        event_set whole = fit_with_role(trial, set, rates[i].whole);
        if (part && whole) try_merge(trial, bin_of(bins, part), bin_of(bins, whole));
    }
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < used; j++) try_merge(trial, &bins[j], &bins[i]);
        if (bins[i]) bins[used++] = bins[i];
    }
    return used;
}

event_set fit_default(const struct trial *trial, event_set named, event_set implied,
                      bool breakdown) {
    /* In order of priority: a part is kept if it fits, even if that leaves no room for the later
     * ones. The first three are --breakdown's. */
    static const char *const parts[][2] = {
        {"cycles", "instructions"},     {"branch-misses", "branches"},
        {"l1i-misses", "l1i-misses"},   {"l1d-accesses", "l1d-misses"},
        {"l2-accesses", "l2-misses"},   {"instructions", "instructions"},
        {"llc-accesses", "llc-misses"},
    };
    enum { BREAKDOWN_PARTS = 3 };
    event_set kept = named;
    for (size_t i = breakdown ? 0 : BREAKDOWN_PARTS; i < LENGTH(parts); i++) {
        event_set part =
            fit_with_role(trial, implied, parts[i][0]) | fit_with_role(trial, implied, parts[i][1]);
        if (part && counts_together(trial, kept | part)) kept |= part;
    }
    return kept;
}
