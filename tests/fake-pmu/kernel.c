/* perf_event_open, and reading and closing what it opened. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/fake-pmu/fake.h"

enum { MAX_FDS = 1 << 20, MAX_MEMBERS = 128 };

struct event {
    struct perf_event_attr attr; /* as it was asked for */
    pid_t pid;
    int cpu;
    bool hardware, leads;
    struct chase chase;
    /* The event itself, and then the members of its group. */
    struct fake_event members[MAX_MEMBERS];
    unsigned member_count, counters_used, fixed_used;
};

static struct event *events[MAX_FDS];
static int fd_limit;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct event *event_at(int fd) {
    return fd >= 0 && fd < MAX_FDS ? __atomic_load_n(&events[fd], __ATOMIC_ACQUIRE) : NULL;
}

bool fake_is_other_task(pid_t pid) {
    return pid > 0 && pid != gettid();
}

static unsigned counters(void) {
    long setting = fake_setting("FAKE_PMU_COUNTERS");
    return setting == UNSET ? fake_cpu()->counters : (unsigned)setting;
}

/* On a hybrid, the only CPU on which a hardware event counts. */
static int home_cpu(const struct perf_event_attr *attr) {
    if (!fake_cpu()->small_core_weights) return -1;
    return attr->type == SMALL_CORE_TYPE || attr->config >> 32 == SMALL_CORE_TYPE;
}

/* Gives an errno value. */
static int join(struct event *group, const struct event *event, struct fake_event member) {
    uint32_t id = (uint32_t)event->attr.config;
    bool has_fixed = fake_cpu()->fixed_counters && event->attr.type == PERF_TYPE_HARDWARE &&
                     id <= PERF_COUNT_HW_INSTRUCTIONS && !(group->fixed_used & 1U << id);
    bool general = event->hardware && !has_fixed;
    bool overfull = general && group->counters_used >= counters();
    if (group->member_count == MAX_MEMBERS) return EINVAL;
    if (overfull && fake_setting("FAKE_PMU_OVERFULL") == UNSET) return EINVAL;
    group->counters_used += general;
    group->fixed_used |= has_fixed ? 1U << id : 0;
    long working = fake_setting("FAKE_PMU_WORKING");
    if (general && working != UNSET && group->counters_used > working) member.factor = 0;
    group->members[group->member_count++] = member;
    return 0;
}

static bool find(const struct perf_event_attr *attr, struct fake_event *found) {
    if (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT)
        return fake_find_event(attr->type, attr->config, found);
    unsigned weight = attr->type == PERF_TYPE_SOFTWARE ? 1 : (unsigned)attr->config;
    *found = (struct fake_event){weight, 0, 1};
    return true;
}

static void log_sampling(const struct event *event) {
    const char *path = getenv("FAKE_PMU_LOG");
    if (!path || !event->attr.sample_period || !fake_is_other_task(event->pid)) return;
    FILE *log = fopen(path, "ae");
    if (!log) abort();
    fprintf(log, "%llx %d %llx\n", event->attr.config, event->attr.precise_ip,
            event->attr.sample_type);
    fclose(log);
}

static int admit(struct event *event, struct event *leader) {
    int code = fake_refusal(&event->attr, event->pid);
    if (code) return code;
    struct fake_event found;
    int home = event->hardware ? home_cpu(&event->attr) : -1;
    if (!find(&event->attr, &found) || (home >= 0 && event->cpu >= 0 && event->cpu != home))
        return ENOENT;
    int precise_ip = event->attr.precise_ip;
    if (precise_ip > 0 && precise_ip > fake_setting("FAKE_PMU_PRECISE")) return EOPNOTSUPP;
    if (home >= 0) event->cpu = home;
    code = join(event, event, found);
    return code || !leader ? code : join(leader, event, found);
}

/* For a whole CPU: the caller's child if it has one, such as a command about to run, else itself.
 */
static pid_t stand_in(void) {
    char text[32] = "";
    FILE *children = fopen("/proc/thread-self/children", "re");
    if (children && !fgets(text, sizeof text, children)) text[0] = '\0';
    if (children) fclose(children);
    return (pid_t)strtol(text, NULL, 10);
}

static long open_event(long (*real)(long, ...), const struct perf_event_attr *attr, pid_t pid,
                       int cpu, int group_fd, unsigned long flags) {
    struct event *event = calloc(1, sizeof *event);
    if (!event) return -1;
    event->attr = *attr;
    event->pid = pid == 0 ? gettid() : pid;
    event->cpu = cpu;
    event->leads = group_fd < 0;
    event->hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
    if (event->hardware) event->chase = fake_chase(pid);

    struct perf_event_attr actual = *attr;
    actual.size = sizeof actual;
    actual.inherit |= pid == -1;
    if (attr->type != PERF_TYPE_SOFTWARE) {
        actual.type = PERF_TYPE_SOFTWARE;
        actual.config = PERF_COUNT_SW_PAGE_FAULTS;
        actual.config1 = actual.config2 = actual.precise_ip = 0;
        /* So that kernel mode can be asked for without the right to count it. */
        actual.exclude_kernel = 1;
    }
    pthread_mutex_lock(&lock);
    int code = admit(event, event_at(group_fd));
    long fd = code ? -1
                   : real(SYS_perf_event_open, &actual, pid == -1 ? stand_in() : pid, event->cpu,
                          group_fd, flags);
    if (fd < 0 && !code) code = errno;
    if (fd >= 0) __atomic_store_n(&events[fd], event, __ATOMIC_RELEASE);
    if (fd >= fd_limit) fd_limit = (int)fd + 1;
    pthread_mutex_unlock(&lock);
    if (fd >= 0) log_sampling(event);
    if (fd >= 0) return fd;
    free(event);
    errno = code;
    return -1;
}

/* It reads six arguments however many were passed, as the C library's own does. */
__attribute__((no_sanitize_address)) long syscall(long number, ...) {
    REAL(syscall);
    long a[6], result = 0;
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(arguments, long);
    va_end(arguments);
    if (fake_identity_call(number, a, &result)) return result;
    if (number != SYS_perf_event_open) return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    return open_event(real, (void *)a[0], (pid_t)a[1], (int)a[2], (int)a[3], (unsigned long)a[4]);
}

/* The part of its time that a group is on the counters. */
static double share_of(const struct event *group) {
    if (group->counters_used > counters()) return 0;
    if (group->attr.pinned || !group->hardware) return 1;
    long percent = fake_setting("FAKE_PMU_SHARE");
    if (percent != UNSET && fake_is_other_task(group->pid)) return (double)percent / 100;
    unsigned rivals = 0, wanted = 0;
    pthread_mutex_lock(&lock);
    for (int fd = 0; fd < fd_limit; fd++) {
        const struct event *other = events[fd];
        if (!other || !other->leads || !other->hardware || other->attr.pinned) continue;
        if (other->pid != group->pid || other->cpu != group->cpu) continue;
        rivals++;
        wanted += other->counters_used;
    }
    pthread_mutex_unlock(&lock);
    if (wanted <= counters()) return 1;
    return fake_setting("FAKE_PMU_UNEQUAL") == UNSET ? 1.0 / rivals
                                                     : (double)group->counters_used / wanted;
}

static size_t first_value(const struct event *event) {
    if (!(event->attr.read_format & PERF_FORMAT_GROUP)) return 0;
    return event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 3 : 1;
}

static bool is_lost(const struct event *group, double share, const uint64_t *words) {
    if (!group->attr.pinned || !group->hardware) return false;
    long limit = fake_setting("FAKE_PMU_LOSE_AT");
    return share == 0 || (limit != UNSET && fake_is_other_task(group->pid) &&
                          words[first_value(group)] >= (uint64_t)limit);
}

/* A chase that took no page fault here ran on the other type of core. */
static uint64_t true_count(const struct event *group, struct fake_event member, uint64_t faults) {
    if (group->chase.loads == 0 || faults == 0) return faults * member.weight;
    return member.loads & group->chase.from ? group->chase.loads : 0;
}

static void rewrite(const struct event *event, double share, uint64_t *words) {
    uint64_t format = event->attr.read_format;
    bool grouped = format & PERF_FORMAT_GROUP, timed = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (timed && event->pid == -1) words[1] = words[2];
    if (timed) words[2] = (uint64_t)((double)words[2] * share);
    uint64_t *values = words + first_value(event);
    for (uint64_t i = 0, count = grouped ? words[0] : 1; i < count; i++)
        values[i] = (uint64_t)((double)true_count(event, event->members[i], values[i]) *
                               event->members[i].factor * share);
}

ssize_t read(int fd, void *buffer, size_t size) {
    REAL(read);
    struct event *event = event_at(fd);
    ssize_t length = real(fd, buffer, size);
    /* A sampler compares what it reads of its own event with the samples, which are unweighted. */
    if (!event || length <= 0 || (event->attr.sample_type && !event->leads)) return length;
    double share = share_of(event);
    if (is_lost(event, share, buffer)) return 0;
    rewrite(event, share, buffer);
    return length;
}

/* What `read` becomes under _FORTIFY_SOURCE. */
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room) {
    if (size > room) abort();
    return read(fd, buffer, size);
}

int close(int fd) {
    REAL(close);
    struct event *event = event_at(fd);
    if (event) {
        pthread_mutex_lock(&lock);
        __atomic_store_n(&events[fd], NULL, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&lock);
        free(event);
    }
    return real(fd);
}
