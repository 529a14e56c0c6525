#include "counters/groups/cpu_watch.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters/obstacles.h"

static int open_dummy(const struct target *target, int leader, struct error *error) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .read_format = PERF_FORMAT_GROUP,
                                   .exclude_kernel = 1};
    int fd =
        (int)syscall(SYS_perf_event_open, &attr, -1, target->cpu, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) obstacle_explain(errno, &attr, target, error);
    return fd;
}

bool cpu_watch_open(struct cpu_watch *watch, const struct target *target, struct error *error) {
    if (target->kind != TARGET_CPU) return true;
    watch->leader = open_dummy(target, -1, error);
    if (watch->leader < 0) return false;
    watch->member = open_dummy(target, watch->leader, error);
    watch->open = watch->member >= 0;
    if (!watch->open) close(watch->leader);
    return watch->open;
}

void cpu_watch_close(struct cpu_watch *watch) {
    if (!watch->open) return;
    close(watch->member);
    close(watch->leader);
    watch->open = false;
}

/* The kernel breaks up an offline CPU's groups, which leaves the leader alone in its own. */
void cpu_watch_check(const struct cpu_watch *watch, struct raw_counts *counts) {
    uint64_t words[3];
    if (watch->open && read(watch->leader, words, sizeof words) > 0 && words[0] == 1)
        raw_counts_mark_partial(counts, "the CPU went offline");
}
