#include "counters/perf/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "counters/obstacles.h"
#include "counters/perf/perf_record.h"
#include "counters/perf/ring_buffer.h"

enum {
    MAX_RING_BYTES = 256 * 1024,
    MIN_RING_BYTES = 32 * 1024,
    MAX_LOCKED_BYTES = 256 * 1024 * 1024,
    RING_PART = 8, /* a new ring takes at most this part of the memory that is left */
    WAKEUP_SAMPLES = 8,
    IDLE_NS = 50 * 1000 * 1000, /* without a sample, after which a ring can be taken away */
    UNMAPPED_CHECK_NS = 5 * 1000 * 1000,
    UNMAPPED_CHECKS = 128, /* at a time */
};

struct ring {
    struct sampler *sampler;
    struct buffer buffer;
    uint64_t used_ns;
    struct ring *prev, *next;
    struct ring *next_waiting; /* among those that the present drain has yet to empty */
};

struct sampler {
    int poll_fd, timer_fd;
    size_t page_bytes, free_bytes;
    uint64_t max_rate;
    struct perf_event_attr attr;
    struct ring *mapped;   /* the longest idle first */
    struct ring *unmapped; /* the longest unchecked first */
};

static uint64_t kernel_setting(const char *name, uint64_t usual) {
    int setting = obstacle_setting(name);
    return setting < 0 ? usual : (uint64_t)setting;
}

/* The kernel gives each user perf_event_mlock_kb for each CPU, and charges more to RLIMIT_MEMLOCK.
 */
static size_t lockable_bytes(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t allowance =
        kernel_setting("perf_event_mlock_kb", 516) * 1024 * sysconf(_SC_NPROCESSORS_ONLN);
    return MIN(allowance + MIN(limit.rlim_cur, MAX_LOCKED_BYTES), MAX_LOCKED_BYTES);
}

/* Edge-triggered, because a dead task's event reports POLLHUP for ever. */
static bool watch(struct sampler *sampler, int fd) {
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    return epoll_ctl(sampler->poll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

struct sampler *sampler_create(struct error *error) {
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        error_set(error, ENOMEM, "out of memory");
        return NULL;
    }
    sampler->page_bytes = sysconf(_SC_PAGESIZE);
    sampler->free_bytes = lockable_bytes();
    sampler->max_rate = kernel_setting("perf_event_max_sample_rate", UINT64_MAX);
    sampler->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    sampler->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (sampler->poll_fd >= 0 && sampler->timer_fd >= 0 && watch(sampler, sampler->timer_fd))
        return sampler;
    error_set(error, errno, "cannot wait for samples: %s", strerror(errno));
    sampler_destroy(sampler);
    return NULL;
}

void sampler_destroy(struct sampler *sampler) {
    if (!sampler) return;
    if (sampler->poll_fd >= 0) close(sampler->poll_fd);
    if (sampler->timer_fd >= 0) close(sampler->timer_fd);
    free(sampler);
}

int sampler_fd(const struct sampler *sampler) {
    return sampler->poll_fd;
}

void sampler_prepare(struct sampler *sampler, struct perf_event_attr *attr, const char *role) {
    perf_record_request(attr);
    attr->freq = attr->watermark = 0;
    attr->sample_period = pace_first_period(attr, role, sampler->max_rate);
    attr->wakeup_events = WAKEUP_SAMPLES;
    sampler->attr = *attr;
}

static struct ring *rings_with_records(struct sampler *sampler) {
    struct ring *waiting = NULL, *ring;
    DL_FOREACH (sampler->mapped, ring)
        if (buffer_begin_drain(&ring->buffer)) LL_PREPEND2(waiting, ring, next_waiting);
    return waiting;
}

static struct ring **earliest(struct ring **waiting) {
    struct ring **best = waiting;
    uint64_t best_ns = UINT64_MAX;
    if (!(*waiting)->next_waiting) return best;
    for (struct ring **link = waiting; *link; link = &(*link)->next_waiting) {
        uint64_t time_ns = buffer_next_time_ns(&(*link)->buffer);
        if (time_ns >= best_ns) continue;
        best = link;
        best_ns = time_ns;
    }
    return best;
}

static void finish_drain(struct ring *ring) {
    buffer_end_drain(&ring->buffer);
    ring->used_ns = clock_ns(CLOCK_MONOTONIC);
    DL_DELETE(ring->sampler->mapped, ring);
    DL_APPEND(ring->sampler->mapped, ring);
}

/* Merges all rings by time, as one thread's PERF_RECORD_MMAP2 must precede another's samples in
 * that code. */
static void drain_rings(struct sampler *sampler) {
    for (struct ring *waiting = rings_with_records(sampler); waiting;) {
        struct ring **link = earliest(&waiting), *ring = *link;
        if (buffer_deliver_next(&ring->buffer)) continue;
        *link = ring->next_waiting;
        finish_drain(ring);
    }
}

static void check_unmapped_soon(struct sampler *sampler) {
    struct itimerspec timer = {.it_value.tv_nsec = UNMAPPED_CHECK_NS};
    timerfd_settime(sampler->timer_fd, 0, &timer, NULL);
}

static void leave_unmapped(struct ring *ring) {
    buffer_pause(&ring->buffer);
    if (!ring->sampler->unmapped) check_unmapped_soon(ring->sampler);
    DL_APPEND(ring->sampler->unmapped, ring);
}

static void unmap(struct ring *ring) {
    struct sampler *sampler = ring->sampler;
    epoll_ctl(sampler->poll_fd, EPOLL_CTL_DEL, ring->buffer.fd, NULL);
    sampler->free_bytes += ring->buffer.bytes;
    buffer_unmap(&ring->buffer);
    DL_DELETE(sampler->mapped, ring);
}

/* The user's other programs share perf_event_mlock_kb, so mmap may refuse what should fit. */
static bool map(struct ring *ring) {
    struct sampler *sampler = ring->sampler;
    size_t least = MAX(MIN_RING_BYTES, sampler->page_bytes);
    for (size_t data_bytes = MAX_RING_BYTES; data_bytes >= least; data_bytes /= 2) {
        size_t bytes = sampler->page_bytes + data_bytes;
        if (bytes > sampler->free_bytes / (data_bytes == least ? 1 : RING_PART)) continue;
        if (!buffer_map(&ring->buffer, bytes)) continue;
        watch(sampler, ring->buffer.fd);
        sampler->free_bytes -= bytes;
        ring->used_ns = clock_ns(CLOCK_MONOTONIC);
        DL_APPEND(sampler->mapped, ring);
        return true;
    }
    return false;
}

/* Maps the ring, if need be by unmapping the one that has been idle longest: among many tasks, most
 * sleep. */
static void find_memory(struct ring *ring) {
    struct sampler *sampler = ring->sampler;
    if (map(ring)) return;
    drain_rings(sampler);
    struct ring *idle = sampler->mapped;
    if (idle && clock_ns(CLOCK_MONOTONIC) - idle->used_ns > IDLE_NS) {
        unmap(idle);
        leave_unmapped(idle);
        if (map(ring)) return;
    }
    leave_unmapped(ring);
}

static void check_unmapped(struct sampler *sampler) {
    const struct ring *last = sampler->unmapped ? sampler->unmapped->prev : NULL;
    for (int checks = 0; sampler->unmapped && checks < UNMAPPED_CHECKS; checks++) {
        struct ring *ring = sampler->unmapped;
        DL_DELETE(sampler->unmapped, ring);
        if (buffer_report_lost(&ring->buffer))
            find_memory(ring);
        else
            DL_APPEND(sampler->unmapped, ring);
        if (ring == last) break;
    }
    if (sampler->unmapped) check_unmapped_soon(sampler);
}

void sampler_drain(struct sampler *sampler) {
    struct epoll_event ready[64];
    uint64_t expiries;
    epoll_wait(sampler->poll_fd, ready, LENGTH(ready), 0);
    drain_rings(sampler);
    if (sampler->unmapped && read(sampler->timer_fd, &expiries, sizeof expiries) > 0)
        check_unmapped(sampler);
}

struct ring *ring_create(struct sampler *sampler, int event_fd, const struct sample_sink *sink) {
    struct ring *ring = malloc(sizeof *ring);
    if (!ring) return NULL;
    *ring = (struct ring){.sampler = sampler, .buffer = buffer_of(event_fd, &sampler->attr, sink)};
    find_memory(ring);
    return ring;
}

void ring_drain(struct ring *ring) {
    if (ring->buffer.page)
        drain_rings(ring->sampler);
    else
        buffer_report_lost(&ring->buffer);
}

void ring_destroy(struct ring *ring) {
    if (!ring) return;
    ring_drain(ring);
    if (ring->buffer.page) {
        if (ring->buffer.was_full) buffer_report_lost(&ring->buffer);
        unmap(ring);
    } else {
        DL_DELETE(ring->sampler->unmapped, ring);
    }
    free(ring);
}

bool ring_throttled(const struct ring *ring) {
    return ring->buffer.throttled;
}
