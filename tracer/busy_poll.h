/* Waits for the event loop. In a burst of short processes, waking an idle CPU for each stop costs
 * more than handling it. So while stops come close together, and no other task wants the CPU, this
 * polls for a moment before it sleeps. */
#pragma once

#include <stdint.h>

#include "base/spare_cpu.h"

/* What the caller waits with. Deadlines are on CLOCK_MONOTONIC: 0 to poll, or NEVER. */
struct waiter {
    /* Waits once, and acts on what comes. */
    enum wakeup {
        WOKE_FOR_NOTHING,
        WOKE_FOR_SIGNAL,
        WOKE_FOR_OTHER
    } (*wait)(void *context, uint64_t deadline_ns);
    /* Called before polling, for work that is worth doing only on a spare CPU. */
    void (*use_spare_time)(void *context);
    void *context;
};

struct busy_poll {
    struct spare_cpu spare_cpu;
    int credit;           /* how many more times polling may come to nothing */
    int times_crowded;    /* how many checks in a row found no spare CPU */
    uint64_t next_try_ns; /* after several, it does not even check until then */
};

void busy_poll_create(struct busy_poll *busy_poll);
void busy_poll_destroy(struct busy_poll *busy_poll);

void busy_poll_wait(struct busy_poll *busy_poll, const struct waiter *waiter, uint64_t deadline_ns);
