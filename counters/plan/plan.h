/* What a run will count through the kernel, and how that fits the PMU. The papi and perf sources
 * are two ways of carrying out the same plan. */
#pragma once

#include "counters/groups/layout.h"

struct plan {
    struct machine machine;
    enum domain domain;
    struct resolved_event *events;
    size_t event_count;
    struct layout layout;
    const char *recipe;       /* NULL if no event comes from one */
    bool starts_with_default; /* the list began with `cache` */

    struct source_event descriptions[MAX_EVENTS];
    char (*notices)[1024];
    size_t notice_count;
};

/* Resolves the request's events and tries them on the calling thread. What `cache` implies is left
 * out, with a notice, where it can't be counted. `expand_preset` is as in struct resolver, and
 * errors are as for event_resolve. */
struct plan *plan_create(const struct request *request,
                         bool (*expand_preset)(const char *, struct preset *, struct error *),
                         struct error *error);
void plan_destroy(struct plan *plan);

/* Gives a source the plan's events, recipe and notices. */
void plan_introduce(const struct plan *plan, struct source *source);
