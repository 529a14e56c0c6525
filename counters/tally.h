/* From the raw counts of one counter's members to its events' readings. Makes no system call. */
#pragma once

#include "counters/layout.h"

#define REASON_NEVER_SCHEDULED "the event never had a turn on a counter"
#define REASON_LOST "another program took the hardware counters"

struct tally;

/* NULL if memory runs out. A member that is never recorded counts as an exact 0. */
struct tally *tally_create(const struct layout *layout);
void tally_destroy(struct tally *tally);

/* A member's totals so far. `enabled_ns` is the time in which it should have counted. */
void tally_record(struct tally *tally, size_t member, uint64_t raw, uint64_t enabled_ns,
                  uint64_t running_ns);

/* The member keeps its last value from now on. The reason is borrowed. */
void tally_lose(struct tally *tally, size_t member, const char *reason);

void tally_read(struct tally *tally, struct reading *readings);
