/* The kernel's records: what to ask for, and how to read what comes. */
#pragma once

#include <linux/perf_event.h>

#include "counters/sample.h"

/* A sample takes all this room in its ring, however little of the stack there is to copy. */
enum { STACK_COPY_BYTES = 8192, MAX_SAMPLE_BYTES = STACK_COPY_BYTES + 1024 };

void perf_record_request(struct perf_event_attr *attr);

/* Each takes a whole record of an event that was opened with perf_record_request. */
uint64_t perf_record_time_ns(const struct perf_event_header *record);
uint64_t perf_record_lost(const struct perf_event_header *record);
void perf_record_mapping(const struct perf_event_header *record, struct mapping *mapping);

/* A task's count and time_enabled at a sample. The latter is its CPU time, as a task's event is
 * enabled only while the task is on a CPU. */
struct sample_totals {
    uint64_t events, cpu_ns;
};

/* Fills all but the weight. */
struct sample_totals perf_record_sample(const struct perf_event_header *record,
                                        const struct perf_event_attr *attr, struct sample *sample);

/* The event's own count, out of what read() gives. In a group it must be the leader. */
uint64_t perf_record_count(const uint64_t *words, uint64_t read_format);
