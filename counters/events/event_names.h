/* The events that papitree knows by name on every machine: its own names, and perf's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A type beyond the kernel's PERF_TYPE_*: the CPU's recipe says what the event is made of. */
enum { TYPE_FROM_RECIPE = 0x7fffffff };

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

/* Whether only the simulator has an event of this name, in any letter case. */
bool event_is_only_simulated(const char *name);

/* Whether a role, which may be NULL, is the misses of a level of the data caches. */
bool role_is_cache_miss(const char *role);

/* The canonical name of a named or simulated event or a PAPI preset, such as "l1d-misses" for
 * L1-dcache-load-misses or PAPI_L1_DCM. NULL if no rate uses it. */
const char *event_role(const char *name);
