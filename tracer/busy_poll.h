/* Waits for the event loop. In a burst of short processes, waking an idle CPU for each stop costs
 * more than handling it. So while stops come close together, and no other task wants the CPU, the
 * busy_poll watches for a moment before it really sleeps. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct busy_poll {
    int load_fd; /* -1 if it never watches */
    int cpu_count;
    int credit; /* how many more times watching may come to nothing */
};

void busy_poll_create(struct busy_poll *busy_poll);
void busy_poll_destroy(struct busy_poll *busy_poll);

/* Returns whether a descriptor is ready. The first is the one that tells of stops. A deadline is
 * on the monotonic clock; UINT64_MAX is none. */
bool busy_poll_wait(struct busy_poll *busy_poll, struct pollfd *fds, size_t count,
                    uint64_t deadline_ns);
