/* Notices that a CPU has gone offline. That stops its events for good, yet read() still succeeds.
 */
#pragma once

#include "counters/groups/raw_counts.h"

struct cpu_watch {
    bool open;
    int leader, member;
};

/* Watches only a TARGET_CPU. A zeroed watch is closed, and ignored by the other two functions. */
bool cpu_watch_open(struct cpu_watch *watch, const struct target *target, struct error *error);
void cpu_watch_close(struct cpu_watch *watch);

/* Marks the counts as partial if the CPU has been offline. */
void cpu_watch_check(const struct cpu_watch *watch, struct raw_counts *counts);
