/* Keeps what read() last gave for each perf event of one counter, and turns that into the readings
 * of the user's events: scaled for multiplexing, added up, and marked. Makes no system call. */
#pragma once

#include "counters/groups/layout.h"

#define REASON_LOST "another program took the hardware counters"

struct raw_counts;

/* NULL if memory runs out. A member that is never recorded counts as an exact 0. */
struct raw_counts *raw_counts_create(const struct layout *layout);
void raw_counts_destroy(struct raw_counts *counts);

/* A member's totals so far. `enabled_ns` is the time in which it should have counted. */
void raw_counts_record(struct raw_counts *counts, size_t member, uint64_t raw, uint64_t enabled_ns,
                       uint64_t running_ns);
uint64_t raw_counts_of(const struct raw_counts *counts, size_t member);

/* The member can no longer be read: it keeps its last value, and its events become partial. The
 * reason is borrowed. */
void raw_counts_lose(struct raw_counts *counts, size_t member, const char *reason);

/* Makes every event partial. The reason is borrowed, and replaces those of lost members. */
void raw_counts_mark_partial(struct raw_counts *counts, const char *reason);

void raw_counts_read(struct raw_counts *counts, struct reading *readings);
