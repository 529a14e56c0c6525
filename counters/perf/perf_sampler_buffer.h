/* The kernel's ring buffer of one event: passes its records to a sink, weighs its samples, and
 * keeps their pace. */
#pragma once

#include "counters/perf/perf_sampler_pace.h"
#include "counters/sample.h"

struct buffer {
    const struct sample_sink *sink;
    const struct perf_event_attr *attr;
    int fd;
    struct perf_event_mmap_page *page; /* NULL while it has no memory */
    size_t bytes;                      /* with that first page */
    uint64_t head;                     /* as far as the present drain goes */
    struct pace pace;
    uint64_t events, cpu_ns, sample_period; /* at the last sample, kept or lost */
    bool was_full;                          /* since the kernel last told of lost samples */
    bool paused, throttled;
};

/* Without memory as yet. */
struct buffer buffer_of(int fd, const struct perf_event_attr *attr, const struct sample_sink *sink);

/* Stops the samples, but not the count, until buffer_map. Without memory they would be lost, and so
 * would the record which says that the kernel has throttled them and stopped the count. */
void buffer_pause(struct buffer *buffer);

/* `bytes` is a page more than a power of two. */
bool buffer_map(struct buffer *buffer, size_t bytes);
void buffer_unmap(struct buffer *buffer);

/* A drain takes the records that are there when it begins, oldest first. The first function and
 * the third return whether any are left. */
bool buffer_begin_drain(struct buffer *buffer);
uint64_t buffer_next_time_ns(const struct buffer *buffer);
bool buffer_deliver_next(struct buffer *buffer);
void buffer_end_drain(struct buffer *buffer);

/* The kernel says nothing of samples that had no memory, or that no later record followed into a
 * full buffer. This reports them as lost, from the count, and returns whether there were any. */
bool buffer_report_unseen(struct buffer *buffer);
