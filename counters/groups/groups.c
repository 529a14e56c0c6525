#include "counters/groups/groups.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters/obstacles.h"

/* The kernel's time enabled includes time that a task spends on another CPU or type of core, which
 * must not be mistaken for time spent waiting for a counter. So there are three ways to know how
 * long a group should have counted. */
enum timing {
    BY_KERNEL, /* time_enabled is right, as the group can count wherever the target runs */
    BY_PIN,    /* time_running is right: a pinned group counts whenever it can, or reads as EOF */
    BY_CLOCK,  /* it is multiplexed, and the time_running of one pinned event stands in */
};

struct groups {
    const struct layout *layout;
    enum timing timing;
    bool cpu_bound;
    int clocks[MAX_CORE_TYPES];
    int fds[];
};

/* More than any PMU has counters, or a run has software events. */
enum { MAX_GROUP_SIZE = 2 * MAX_EVENTS };

struct group_values {
    uint64_t count, enabled_ns, running_ns, raw[MAX_GROUP_SIZE];
};

static void set_format(struct perf_event_attr *attr, const struct target *target, int leader) {
    attr->inherit = target->kind == TARGET_SUBTREE;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (leader < 0) attr->read_format |= PERF_FORMAT_GROUP;
}

static int open_event(struct perf_event_attr *attr, const struct target *target, int leader,
                      struct error *error) {
    pid_t tid = target->kind == TARGET_CPU ? -1 : target->tid;
    int fd =
        (int)syscall(SYS_perf_event_open, attr, tid, target->cpu, leader, PERF_FLAG_FD_CLOEXEC);
    /* Newer kernels give ENODEV when the task has exited since the group's leader was opened. */
    if (fd < 0 && errno == ENODEV && leader >= 0 && tid > 0) errno = ESRCH;
    if (fd < 0) obstacle_explain(errno, attr, target, error);
    return fd;
}

static bool open_clock(struct groups *groups, int core, const struct target *target,
                       struct error *error) {
    if (groups->clocks[core] >= 0) return true;
    const struct machine *machine = groups->layout->machine;
    struct term clock = groups->cpu_bound ? term_generic(machine, SOFTWARE, PERF_TYPE_SOFTWARE,
                                                         PERF_COUNT_SW_DUMMY, DOMAIN_USER)
                                          : term_generic(machine, core, PERF_TYPE_HARDWARE,
                                                         PERF_COUNT_HW_INSTRUCTIONS, DOMAIN_USER);
    set_format(&clock.attr, target, -1);
    clock.attr.pinned = 1;
    groups->clocks[core] = open_event(&clock.attr, target, -1, error);
    return groups->clocks[core] >= 0;
}

static bool can_count(const struct machine *machine, int core, int cpu) {
    if (core == SOFTWARE || cpu == ANY_CPU || !machine_is_hybrid(machine)) return true;
    return cpu >= 0 && cpu < CPU_SETSIZE && CPU_ISSET(cpu, &machine->cores[core].cpus);
}

static bool open_group(struct groups *groups, const struct event_group *group,
                       const struct target *target, const struct groups_options *options,
                       struct error *error) {
    bool hardware = group->core != SOFTWARE;
    if (group->count > MAX_GROUP_SIZE) return error_set(error, E2BIG, "too many native events");
    if (hardware && groups->timing == BY_CLOCK && !open_clock(groups, group->core, target, error))
        return false;
    int leader = -1;
    for (size_t i = group->first; i < group->first + group->count; i++) {
        struct perf_event_attr attr = groups->layout->members[i]->attr;
        set_format(&attr, target, leader);
        /* The leader is enabled last, so that all members count over the same time. */
        attr.disabled = leader < 0 && group->count > 1;
        attr.pinned = leader < 0 && hardware && (options->pinned || groups->timing == BY_PIN);
        if (options->prepare) options->prepare(options->context, i, &attr);
        groups->fds[i] = open_event(&attr, target, leader, error);
        if (groups->fds[i] < 0) return false;
        leader = groups->fds[group->first];
    }
    if (group->count == 1 || ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0) return true;
    return obstacle_explain(errno, &groups->layout->members[group->first]->attr, target, error);
}

static enum timing choose_timing(const struct layout *layout, const struct target *target) {
    bool everywhere = target->cpu == ANY_CPU && !machine_is_hybrid(layout->machine);
    if (everywhere || target->kind == TARGET_CPU) return BY_KERNEL;
    return layout->multiplexed ? BY_CLOCK : BY_PIN;
}

struct groups *groups_open(const struct layout *layout, const struct target *target,
                           const struct groups_options *options, struct error *error) {
    struct groups *groups = malloc(sizeof *groups + layout->member_count * sizeof(int));
    if (!groups) {
        error_set(error, ENOMEM, "out of memory");
        return NULL;
    }
    groups->layout = layout;
    groups->timing = choose_timing(layout, target);
    groups->cpu_bound = target->cpu != ANY_CPU;
    for (size_t i = 0; i < MAX_CORE_TYPES; i++) groups->clocks[i] = -1;
    for (size_t i = 0; i < layout->member_count; i++) groups->fds[i] = -1;

    for (size_t i = 0; i < layout->group_count; i++) {
        const struct event_group *group = &layout->groups[i];
        if (!can_count(layout->machine, group->core, target->cpu)) continue;
        if (open_group(groups, group, target, options, error)) continue;
        groups_close(groups);
        return NULL;
    }
    return groups;
}

/* A group's leader is closed after its members. Otherwise the kernel makes each of them a group of
 * its own. */
void groups_close(struct groups *groups) {
    if (!groups) return;
    for (size_t i = groups->layout->member_count; i-- > 0;)
        if (groups->fds[i] >= 0) close(groups->fds[i]);
    for (size_t i = 0; i < MAX_CORE_TYPES; i++)
        if (groups->clocks[i] >= 0) close(groups->clocks[i]);
    free(groups);
}

int groups_fd(const struct groups *groups, size_t member) {
    return groups->fds[member];
}

/* Reads one group. Returns NULL, or the reason why it has no values. */
static const char *read_values(int fd, size_t count, struct group_values *values) {
    /* read() gives ECHILD while a child's copy of an inherited group is incomplete. */
    enum { TRIES = 2000, PAUSE_US = 100 };
    ssize_t size = read(fd, values, sizeof *values);
    for (int try = 1; size < 0 && errno == ECHILD && try < TRIES; try++) {
        usleep(PAUSE_US);
        size = read(fd, values, sizeof *values);
    }
    if (size == 0) return REASON_LOST;
    return size < 0 || values->count != count ? "the kernel failed to read its counters" : NULL;
}

static const char *read_group(const struct groups *groups, const struct event_group *group,
                              struct group_values *values) {
    const char *failure = read_values(groups->fds[group->first], group->count, values);
    if (failure) return failure;
    if (group->core == SOFTWARE || groups->timing == BY_PIN) {
        values->enabled_ns = values->running_ns;
    } else if (groups->timing == BY_CLOCK) {
        struct group_values clock;
        failure = read_values(groups->clocks[group->core], 1, &clock);
        if (!failure) values->enabled_ns = clock.running_ns;
    }
    return failure;
}

bool groups_read(struct groups *groups, struct raw_counts *counts) {
    bool whole = true;
    for (size_t i = 0; i < groups->layout->group_count; i++) {
        const struct event_group *group = &groups->layout->groups[i];
        if (groups->fds[group->first] < 0) continue;
        struct group_values values;
        const char *failure = read_group(groups, group, &values);
        for (size_t j = 0; j < group->count; j++) {
            if (failure)
                raw_counts_lose(counts, group->first + j, failure);
            else
                raw_counts_record(counts, group->first + j, values.raw[j], values.enabled_ns,
                                  values.running_ns);
        }
        whole = whole && !failure;
    }
    return whole;
}
