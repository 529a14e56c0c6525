#include "counters/perf/ring_buffer.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/count.h"
#include "counters/perf/perf_record.h"

/* Room for any record, whose size has 16 bits. */
struct scratch {
    uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct buffer buffer_of(int fd, const struct perf_event_attr *attr,
                        const struct sample_sink *sink) {
    return (struct buffer){
        .sink = sink,
        .attr = attr,
        .fd = fd,
        .pace.period = attr->sample_period,
        .sample_period = attr->sample_period,
    };
}

static bool set_period(const struct buffer *buffer, uint64_t period) {
    return ioctl(buffer->fd, PERF_EVENT_IOC_PERIOD, &period) == 0;
}

/* PERF_EVENT_IOC_PERIOD refuses 0, but this period takes a day at 3 GHz. */
void buffer_pause(struct buffer *buffer) {
    if (!buffer->paused) buffer->paused = set_period(buffer, UINT64_C(1) << 48);
}

bool buffer_map(struct buffer *buffer, size_t bytes) {
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->fd, 0);
    if (page == MAP_FAILED) return false;
    buffer->page = page;
    buffer->bytes = bytes;
    if (buffer->paused) buffer->paused = !set_period(buffer, buffer->pace.period);
    return true;
}

void buffer_unmap(struct buffer *buffer) {
    munmap(buffer->page, buffer->bytes);
    buffer->page = NULL;
}

bool buffer_begin_drain(struct buffer *buffer) {
    buffer->head = __atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
    return buffer->head != buffer->page->data_tail;
}

/* A record that wraps around the end of the ring is copied whole into `scratch`. */
static const struct perf_event_header *next_record(const struct buffer *buffer,
                                                   struct scratch *scratch) {
    const struct perf_event_mmap_page *page = buffer->page;
    const char *data = (const char *)page + page->data_offset;
    size_t offset = page->data_tail % page->data_size, to_end = page->data_size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= to_end) return record;
    char *whole = memcpy(scratch, record, to_end);
    memcpy(whole + to_end, data, record->size - to_end);
    return (const void *)whole;
}

uint64_t buffer_next_time_ns(const struct buffer *buffer) {
    struct scratch scratch;
    return perf_record_time_ns(next_record(buffer, &scratch));
}

static void deliver_sample(struct buffer *buffer, const struct perf_event_header *record) {
    struct sample sample;
    struct sample_totals totals = perf_record_sample(record, buffer->attr, &sample);
    /* After lost samples the count has grown by several periods, and only one is this sample's. */
    sample.weight = MAX(1, MIN(totals.events - buffer->events, buffer->pace.period));
    buffer->events = totals.events;
    buffer->cpu_ns = totals.cpu_ns;
    buffer->sample_period = buffer->pace.period;
    buffer->sink->sample(buffer->sink->context, &sample);
}

static void deliver(struct buffer *buffer, const struct perf_event_header *record) {
    const struct sample_sink *sink = buffer->sink;
    struct mapping mapping;
    switch (record->type) {
    case PERF_RECORD_SAMPLE: deliver_sample(buffer, record); break;
    case PERF_RECORD_MMAP2:
        perf_record_mapping(record, &mapping);
        sink->mapping(sink->context, &mapping);
        break;
    case PERF_RECORD_LOST:
        sink->lost(sink->context, perf_record_lost(record));
        buffer->was_full = false;
        break;
    case PERF_RECORD_THROTTLE: buffer->throttled = true; break;
    default: break;
    }
}

bool buffer_deliver_next(struct buffer *buffer) {
    struct perf_event_mmap_page *page = buffer->page;
    struct scratch scratch;
    const struct perf_event_header *record = next_record(buffer, &scratch);
    deliver(buffer, record);
    uint64_t tail = page->data_tail;
    uint64_t used = __atomic_load_n(&page->data_head, __ATOMIC_RELAXED) - tail;
    buffer->was_full |= used + MAX_SAMPLE_BYTES > page->data_size;
    __atomic_store_n(&page->data_tail, tail + record->size, __ATOMIC_RELEASE);
    return page->data_tail < buffer->head;
}

void buffer_end_drain(struct buffer *buffer) {
    struct pace pace = buffer->pace;
    if (!pace_review(&pace, buffer->cpu_ns, buffer->events) || set_period(buffer, pace.period))
        buffer->pace = pace;
}

bool buffer_report_lost(struct buffer *buffer) {
    uint64_t words[3 * MAX_EVENTS + 3];
    if (read(buffer->fd, words, sizeof words) <= 0) return false;
    uint64_t events = perf_record_count(words, buffer->attr->read_format);
    if (events < buffer->events + buffer->sample_period) return false;
    uint64_t samples = (events - buffer->events) / buffer->sample_period;
    buffer->events += samples * buffer->sample_period;
    buffer->sink->lost(buffer->sink->context, samples);
    return true;
}
