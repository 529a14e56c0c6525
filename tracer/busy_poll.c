#include "tracer/busy_poll.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { WATCH_NS = 1000000, MOST_CREDIT = 3, LOOKS_PER_CHECK = 16 };

/* Under a container's quota, an idle CPU is not ours: watching would use up the command's time. */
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
    *busy_poll = (struct busy_poll){load_fd, cpu_count, 0};
}

void busy_poll_destroy(struct busy_poll *busy_poll) {
    if (busy_poll->load_fd >= 0) close(busy_poll->load_fd);
}

/* The fourth field is the number of tasks that are runnable now, this one included. */
static bool cpu_is_spare(const struct busy_poll *busy_poll) {
    char text[128] = "";
    if (busy_poll->load_fd < 0 || pread(busy_poll->load_fd, text, sizeof text - 1, 0) <= 0)
        return false;
    text[strcspn(text, "/")] = '\0';
    const char *runnable = strrchr(text, ' ');
    return runnable && strtol(runnable, NULL, 10) <= busy_poll->cpu_count;
}

/* Asking for the load takes longer than a look, and a stop would wait for it. */
static bool watch(const struct busy_poll *busy_poll, struct pollfd *fds, size_t count,
                  uint64_t end_ns) {
    for (unsigned look = 0; clock_ns(CLOCK_MONOTONIC) < end_ns; look++) {
        if (poll(fds, count, 0) > 0) return true;
        if (look % LOOKS_PER_CHECK == 0 && !cpu_is_spare(busy_poll)) break;
        sched_yield();
    }
    return false;
}

static bool really_sleep(struct pollfd *fds, size_t count, uint64_t deadline_ns) {
    uint64_t left_ns = deadline_ns - MIN(deadline_ns, clock_ns(CLOCK_MONOTONIC));
    struct timespec timeout = {(time_t)(left_ns / 1000000000), (long)(left_ns % 1000000000)};
    return ppoll(fds, count, deadline_ns == UINT64_MAX ? NULL : &timeout, NULL) > 0;
}

bool busy_poll_wait(struct busy_poll *busy_poll, struct pollfd *fds, size_t count,
                    uint64_t deadline_ns) {
    uint64_t soon_ns = clock_ns(CLOCK_MONOTONIC) + WATCH_NS;
    bool ready =
        (busy_poll->credit > 0 && watch(busy_poll, fds, count, MIN(soon_ns, deadline_ns))) ||
        really_sleep(fds, count, deadline_ns);
    bool came_soon = ready && fds[0].revents && clock_ns(CLOCK_MONOTONIC) < soon_ns;
    busy_poll->credit =
        came_soon ? MIN(busy_poll->credit + 1, MOST_CREDIT) : MAX(busy_poll->credit - 2, 0);
    return ready;
}
