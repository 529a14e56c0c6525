/* The events that papitree knows by name on every machine: its own names, and perf's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A named event's types, beyond the kernel's PERF_TYPE_*. */
enum {
    TYPE_FROM_RECIPE = 0x7fffffff, /* the CPU's recipe says what it is made of */
    TYPE_SIMULATED = 0x7ffffffe,   /* only the simulator counts it */
};

struct named_event {
    const char *name, *alias; /* the alias may be NULL */
    const char *role;         /* the name by which rates know it, or NULL */
    uint32_t type;            /* with config, as perf_event_open takes them */
    uint64_t config;
    const char *pfm_name; /* in libpfm4's `perf` table */
    const char *description;
};

extern const struct named_event named_events[];
extern const size_t named_event_count;

/* By name or alias, in any letter case. NULL if there is none. */
const struct named_event *named_event_find(const char *name);

/* Whether a role, which may be NULL, is the misses of a cache level's hit rate. */
bool role_is_cache_miss(const char *role);

/* The canonical name of a named event or a PAPI preset, such as "l1d-misses" for
 * L1-dcache-load-misses or PAPI_L1_DCM. NULL if no rate uses it. */
const char *event_role(const char *name);
