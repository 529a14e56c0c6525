#include "tracer/busy_poll.h"

#include <sched.h>
#include <sys/param.h>

#include "base/clock.h"

enum { POLL_MS = 1, MOST_CREDIT = 3, POLLS_PER_CHECK = 16, CROWDED_CHECKS = 4, CROWDED_MS = 10 };

void busy_poll_create(struct busy_poll *busy_poll) {
    *busy_poll = (struct busy_poll){0};
    spare_cpu_open(&busy_poll->spare_cpu);
}

void busy_poll_destroy(struct busy_poll *busy_poll) {
    spare_cpu_close(&busy_poll->spare_cpu);
}

static bool may_go_on(struct busy_poll *busy_poll) {
    busy_poll->times_crowded = spare_cpu_exists(&busy_poll->spare_cpu)
                                   ? 0
                                   : MIN(busy_poll->times_crowded + 1, CROWDED_CHECKS);
    if (busy_poll->times_crowded == CROWDED_CHECKS)
        busy_poll->next_try_ns = after_ms(clock_ns(CLOCK_MONOTONIC), CROWDED_MS);
    return busy_poll->times_crowded == 0;
}

/* Reading /proc/loadavg takes longer than one poll and would delay a stop, so it is not done every
 * time. */
static enum wakeup poll_until(struct busy_poll *busy_poll, const struct waiter *waiter,
                              uint64_t end_ns) {
    for (unsigned polls = 0; clock_ns(CLOCK_MONOTONIC) < end_ns; polls++) {
        enum wakeup wakeup = waiter->wait(waiter->context, 0);
        if (wakeup != WOKE_FOR_NOTHING) return wakeup;
        if (polls % POLLS_PER_CHECK == 0 && !may_go_on(busy_poll)) break;
        if (polls == POLLS_PER_CHECK) waiter->use_spare_time(waiter->context);
        sched_yield();
    }
    return WOKE_FOR_NOTHING;
}

void busy_poll_wait(struct busy_poll *busy_poll, const struct waiter *waiter,
                    uint64_t deadline_ns) {
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), soon_ns = after_ms(now_ns, POLL_MS);
    enum wakeup wakeup = WOKE_FOR_NOTHING;
    if (busy_poll->spare_cpu.cpu_count > 1 && busy_poll->credit > 0 &&
        now_ns >= busy_poll->next_try_ns)
        wakeup = poll_until(busy_poll, waiter, MIN(soon_ns, deadline_ns));
    if (wakeup == WOKE_FOR_NOTHING) wakeup = waiter->wait(waiter->context, deadline_ns);

    bool came_soon = wakeup == WOKE_FOR_SIGNAL && clock_ns(CLOCK_MONOTONIC) < soon_ns;
    busy_poll->credit =
        came_soon ? MIN(busy_poll->credit + 1, MOST_CREDIT) : MAX(busy_poll->credit - 2, 0);
}
