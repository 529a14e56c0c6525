/* Times as nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum { MILLISECOND_NS = 1000000, SECOND_NS = 1000000000 };

/* A deadline that does not come. */
#define NEVER UINT64_MAX

static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static inline uint64_t after_ms(uint64_t time_ns, unsigned delay_ms) {
    return time_ns + (uint64_t)delay_ms * MILLISECOND_NS;
}

/* The time left until a deadline on CLOCK_MONOTONIC, as ppoll takes it: NULL for NEVER. */
static inline const struct timespec *timeout_until(uint64_t deadline_ns, struct timespec *timeout) {
    if (deadline_ns == NEVER) return NULL;
    uint64_t now_ns = deadline_ns ? clock_ns(CLOCK_MONOTONIC) : 0;
    uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    *timeout = (struct timespec){(time_t)(left_ns / SECOND_NS), (long)(left_ns % SECOND_NS)};
    return timeout;
}
