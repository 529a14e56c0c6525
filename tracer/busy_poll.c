#include "tracer/busy_poll.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { POLL_MS = 1, MOST_CREDIT = 3, POLLS_PER_CHECK = 16, CROWDED_CHECKS = 4, CROWDED_MS = 10 };

/* Under a container's quota, an idle CPU is not ours: polling would use up the command's time. */
static int usable_cpus(void) {
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    char text[64] = "", *end;
    file_read(text, sizeof text, "/sys/fs/cgroup/cpu.max");
    long quota = strtol(text, &end, 10), period = strtol(end, NULL, 10);
    return period > 0 ? (int)MIN(count, quota / period) : count;
}

void busy_poll_create(struct busy_poll *busy_poll) {
    int cpu_count = usable_cpus();
    int load_fd = cpu_count > 1 ? open("/proc/loadavg", O_RDONLY | O_CLOEXEC) : -1;
    *busy_poll = (struct busy_poll){.load_fd = load_fd, .cpu_count = cpu_count};
}

void busy_poll_destroy(struct busy_poll *busy_poll) {
    if (busy_poll->load_fd >= 0) close(busy_poll->load_fd);
}

/* The fourth field is the number of tasks that are runnable now, this one included. */
static bool cpu_is_spare(const struct busy_poll *busy_poll) {
    char text[128] = "";
    if (pread(busy_poll->load_fd, text, sizeof text - 1, 0) <= 0) return false;
    text[strcspn(text, "/")] = '\0';
    const char *runnable = strrchr(text, ' ');
    return runnable && strtol(runnable, NULL, 10) <= busy_poll->cpu_count;
}

static bool may_go_on(struct busy_poll *busy_poll) {
    busy_poll->times_crowded =
        cpu_is_spare(busy_poll) ? 0 : MIN(busy_poll->times_crowded + 1, CROWDED_CHECKS);
    if (busy_poll->times_crowded == CROWDED_CHECKS)
        busy_poll->next_try_ns = after_ms(clock_ns(CLOCK_MONOTONIC), CROWDED_MS);
    return busy_poll->times_crowded == 0;
}

/* Reading the load takes longer than a poll, and a stop would wait for it. */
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
    if (busy_poll->load_fd >= 0 && busy_poll->credit > 0 && now_ns >= busy_poll->next_try_ns)
        wakeup = poll_until(busy_poll, waiter, MIN(soon_ns, deadline_ns));
    if (wakeup == WOKE_FOR_NOTHING) wakeup = waiter->wait(waiter->context, deadline_ns);

    bool came_soon = wakeup == WOKE_FOR_SIGNAL && clock_ns(CLOCK_MONOTONIC) < soon_ns;
    busy_poll->credit =
        came_soon ? MIN(busy_poll->credit + 1, MOST_CREDIT) : MAX(busy_poll->credit - 2, 0);
}
