/* A layout's groups, opened on one target with perf_event_open. */
#pragma once

#include "counters/groups/layout.h"
#include "counters/groups/raw_counts.h"

struct groups;

struct groups_options {
    /* Groups that find no room fail at once, instead of waiting for a turn. */
    bool pinned;
    /* May be NULL. Adjusts each member before it is opened. */
    void (*prepare)(void *context, size_t member, struct perf_event_attr *);
    void *context;
};

/* Starts counting. A tid of 0 is the calling thread. The layout must outlive the groups. */
struct groups *groups_open(const struct layout *layout, const struct target *target,
                           const struct groups_options *options, struct error *error);
void groups_close(struct groups *groups);

/* -1 for a member whose type of core the target can't run on. */
int groups_fd(const struct groups *groups, size_t member);

/* Records every member. False if a group has been lost. */
bool groups_read(struct groups *groups, struct raw_counts *counts);
