/* From the raw counts of one counter's members to its events' readings. Makes no system call. */
#pragma once

#include "counters/layout.h"

#define REASON_NEVER_SCHEDULED "the event never had a turn on a counter"
#define REASON_LOST "another program took the hardware counters"

struct gauge;

/* NULL if memory runs out. A member that is never recorded counts as an exact 0. */
struct gauge *gauge_create(const struct layout *layout);
void gauge_destroy(struct gauge *gauge);

/* A member's totals so far. `enabled_ns` is the time in which it should have counted. */
void gauge_record(struct gauge *gauge, size_t member, uint64_t raw, uint64_t enabled_ns,
                  uint64_t running_ns);

/* The member keeps its last value from now on. The reason is borrowed. */
void gauge_lose(struct gauge *gauge, size_t member, const char *reason);

/* Every event has missed something. The reason is borrowed, and outranks those of losses. */
void gauge_doubt(struct gauge *gauge, const char *reason);

void gauge_read(struct gauge *gauge, struct reading *readings);
