/* A list of events as the user typed it, split into names. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/count.h"
#include "base/error.h"
#include "counters/source.h"

enum { MAX_EVENT_NAME = 256 }; /* with its NUL */

/* What `cache` stands for: instructions, then the accesses and the misses of each level. */
enum { DEFAULT_EVENT_COUNT = 7 };
extern const char *const default_events[DEFAULT_EVENT_COUNT];

struct event_list {
    char names[MAX_EVENTS][MAX_EVENT_NAME];
    size_t count;
    uint64_t implied; /* bit N is set if name N is there only because of `cache` or --breakdown */
    bool has_cache;   /* `cache` was among the names */
};

/* NULL means `cache`. White space around a name and empty items are ignored, and so is a name that
 * comes again in any letter case. Whether a name is an event is not checked. */
bool event_list_parse(struct event_list *list, const char *text, struct error *error);

/* The request's events for hardware counters. Those of --breakdown come last, and without -e they
 * take the place of `cache`, since few CPUs have counters for both. */
bool event_list_for_hardware(struct event_list *list, const struct request *request,
                             struct error *error);
