/* The mmap ring buffer of one sampling event. Passes its records to a sink, gives each sample the
 * number of events that it stands for, and adjusts the sample period. */
#pragma once

#include "counters/perf/sample_period.h"
#include "counters/sample.h"

struct buffer {
    const struct sample_sink *sink;
    const struct perf_event_attr *attr;
    int fd;
    struct perf_event_mmap_page *page; /* NULL while it is not mapped */
    size_t bytes;                      /* of the mapping, with the header page */
    uint64_t head;                     /* data_head when the current drain began */
    struct pace pace;
    uint64_t events, cpu_ns, sample_period; /* at the last sample, kept or lost */
    bool was_full;                          /* since the last PERF_RECORD_LOST */
    bool paused, throttled;
};

/* A buffer that is not mapped yet. */
struct buffer buffer_of(int fd, const struct perf_event_attr *attr, const struct sample_sink *sink);

/* Stops the samples, but not the count, until buffer_map. With no mapping the kernel would drop
 * them, and also the PERF_RECORD_THROTTLE which says that it has stopped the count. */
void buffer_pause(struct buffer *buffer);

/* `bytes` is a page more than a power of two. */
bool buffer_map(struct buffer *buffer, size_t bytes);
void buffer_unmap(struct buffer *buffer);

/* A drain delivers the records that are there when it begins, oldest first. buffer_begin_drain and
 * buffer_deliver_next return whether any are left. */
bool buffer_begin_drain(struct buffer *buffer);
uint64_t buffer_next_time_ns(const struct buffer *buffer);
bool buffer_deliver_next(struct buffer *buffer);
void buffer_end_drain(struct buffer *buffer);

/* The kernel writes PERF_RECORD_LOST only when a later record fits, and never for an unmapped
 * event. This works out the missing samples from read(), reports them as lost, and returns whether
 * there were any. */
bool buffer_report_lost(struct buffer *buffer);
