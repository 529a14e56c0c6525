/* How many events pass between two samples of a task. The period starts short, so that a process
 * that lives a few milliseconds is seen, and grows until sampling is cheap. The kernel's own
 * frequency mode would spend a short process's few samples on its first few events. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct pace {
    uint64_t period;
    uint64_t since_ns, since_events; /* at the last review */
};

/* `max_rate` is kernel.perf_event_max_sample_rate. `role` may be NULL. */
uint64_t pace_first_period(const struct perf_event_attr *attr, const char *role, uint64_t max_rate);

/* Given the CPU time and the count at the latest sample, returns whether the period changed. */
bool pace_review(struct pace *pace, uint64_t cpu_ns, uint64_t events);
