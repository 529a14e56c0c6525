/* A meter's counts, and the rates that follow from them, by name. */
#include <math.h>
#include <strings.h>

#include "base/rates.h"
#include "counters/library/meter.h"

enum { NO_EVENT = MAX_EVENTS };

static const enum papitree_state states[] = {
    [COUNT_EMPTY] = PAPITREE_NOT_COUNTED,       [COUNT_EXACT] = PAPITREE_EXACT,
    [COUNT_ESTIMATED] = PAPITREE_ESTIMATED,     [COUNT_PARTIAL] = PAPITREE_PARTIAL,
    [COUNT_NOT_COUNTED] = PAPITREE_NOT_COUNTED,
};

/* By the name that it was asked for, or else by its role. */
static size_t find_event(const struct source *source, const char *name) {
    for (size_t i = 0; i < source->event_count; i++)
        if (strcasecmp(source->events[i].name, name) == 0) return i;
    for (size_t i = 0; i < source->event_count; i++)
        if (source->events[i].role && strcasecmp(source->events[i].role, name) == 0) return i;
    return NO_EVENT;
}

static bool has_rate(const struct source *source, const struct rate *rate) {
    return find_event(source, rate->part) != NO_EVENT &&
           find_event(source, rate->whole) != NO_EVENT;
}

static struct papitree_figure not_counted(const char *reason) {
    return (struct papitree_figure){.value = NAN, .reason = reason, .state = PAPITREE_NOT_COUNTED};
}

static struct papitree_figure from_count(struct count count) {
    if (!count_known(count)) return not_counted(count.reason);
    struct papitree_figure figure = {
        .value = (double)count.value,
        .count = count.value,
        .coverage = count.state == COUNT_ESTIMATED ? count.coverage : 1,
        .state = states[count.state],
    };
    if (count.state != COUNT_PARTIAL) return figure;
    figure.coverage = NAN;
    figure.reason = count.reason;
    return figure;
}

/* A rate takes the less trustworthy of its two counts' states. */
static struct papitree_figure from_rate(const struct rate *rate, struct papitree_figure part,
                                        struct papitree_figure whole) {
    struct papitree_figure figure = part.state > whole.state ? part : whole;
    if (figure.state == PAPITREE_NOT_COUNTED) return figure;
    if (whole.count == 0) return not_counted("the count that it divides by is zero");
    figure.value = rate_value(rate, part.count, whole.count);
    if (figure.state == PAPITREE_ESTIMATED) figure.coverage = fmin(part.coverage, whole.coverage);
    figure.count = 0;
    return figure;
}

static struct papitree_figure figure_of(const struct source *source, const struct count *counts,
                                        const char *name) {
    size_t event = find_event(source, name);
    if (event != NO_EVENT) return from_count(counts[event]);
    for (const struct rate *rate = rates; rate < rates + rate_count; rate++)
        if (strcasecmp(rate->name, name) == 0 && has_rate(source, rate))
            return from_rate(rate, from_count(counts[find_event(source, rate->part)]),
                             from_count(counts[find_event(source, rate->whole)]));
    return not_counted("the meter has no such event or rate");
}

struct papitree_figure papitree_total(const papitree_meter *meter, const char *name) {
    return figure_of(meter->source, meter->totals, name);
}

struct papitree_figure papitree_interval(const papitree_meter *meter, const char *name) {
    return figure_of(meter->source, meter->interval, name);
}

const char *papitree_name(const papitree_meter *meter, size_t index) {
    const struct source *source = meter->source;
    if (index < source->event_count) return source->events[index].name;
    index -= source->event_count;
    for (const struct rate *rate = rates; rate < rates + rate_count; rate++)
        if (has_rate(source, rate) && index-- == 0) return rate->name;
    return NULL;
}
