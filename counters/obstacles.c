#include "counters/obstacles.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "counters/machine.h"

/* The highest perf_event_paranoid at which an unprivileged user may count each thing. */
enum { PARANOID_CPUS = 0, PARANOID_KERNEL = 1, PARANOID_USER = 2 };

int obstacle_setting(const char *name) {
    char text[32];
    if (file_read(text, sizeof text, "/proc/sys/kernel/%s", name) <= 0) return NO_SETTING;
    return (int)strtol(text, NULL, 10);
}

/* Capabilities, as hexadecimal, and the seccomp mode. */
static uint64_t own_status(const char *key) {
    char text[8192] = "";
    file_read(text, sizeof text, "/proc/self/status");
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

/* Only capabilities in the first user namespace, which maps every id, count for perf. */
static bool is_privileged(void) {
    char map[256] = "";
    if (file_read(map, sizeof map, "/proc/self/uid_map") >= 0 && !strstr(map, " 4294967295"))
        return false;
    return own_status("\nCapEff:") & (UINT64_C(1) << CAP_SYS_ADMIN | UINT64_C(1) << CAP_PERFMON);
}

static bool paranoid_allows(int needed, struct error *error) {
    int level = obstacle_setting("perf_event_paranoid");
    if (level <= needed || is_privileged()) return true;
    const char *forbidden = level > PARANOID_USER     ? "all counting"
                            : needed == PARANOID_CPUS ? "counting whole CPUs"
                                                      : "counting in kernel mode";
    error_set(error, EACCES, "kernel.perf_event_paranoid is %d, which forbids this user %s", level,
              forbidden);
    return error_remedy(
        error, "run as root, or have root run: sysctl kernel.perf_event_paranoid=%d", needed);
}

bool obstacle_may_count_cpus(struct error *error) {
    return paranoid_allows(PARANOID_CPUS, error);
}

bool obstacle_may_trace(enum tracee tracee, struct error *error) {
    enum { YAMA_NOBODY = 3 };
    int scope = obstacle_setting("yama/ptrace_scope"), needed = tracee == TRACEE_CHILD ? 1 : 0;
    bool privileged = own_status("\nCapEff:") & UINT64_C(1) << CAP_SYS_PTRACE;
    if (scope <= needed || (privileged && scope < YAMA_NOBODY)) return true;
    error_set(error, EPERM, "Yama forbids it: kernel.yama.ptrace_scope is %d", scope);
    if (scope >= YAMA_NOBODY)
        return error_remedy(error,
                            "change that setting for the next boot; until then it is locked");
    return error_remedy(error, "run as root, or have root run: sysctl kernel.yama.ptrace_scope=%d",
                        needed);
}

static bool no_pmu(struct error *error) {
    if (!machine_cpu().is_virtual)
        return error_set(error, ENODEV, "the kernel offers no hardware counters on this machine");
    error_set(error, ENODEV, "this virtual machine has no hardware counters");
    return error_remedy(error, "for hardware counts, use bare metal or a VM with a virtual PMU");
}

static bool explain_refusal(int code, const struct perf_event_attr *attr,
                            const struct target *target, struct error *error) {
    /* A task other than our own is only tried once the probe has passed every other obstacle. */
    if (target->kind != TARGET_CPU && target->tid != 0)
        return error_set(error, code,
                         "no permission to count it: it is set-uid, unreadable or another user's");
    bool filtered = own_status("\nSeccomp:") != 0;
    int needed = target->kind == TARGET_CPU ? PARANOID_CPUS
                 : attr->exclude_kernel     ? PARANOID_USER
                                            : PARANOID_KERNEL;
    /* A filter answers before the kernel looks at perf_event_paranoid, and with another errno. */
    if (code == EACCES && !paranoid_allows(needed, error)) return false;
    if (obstacle_setting("perf_event_paranoid") == NO_SETTING && code == ENOSYS)
        return error_set(error, code, "this kernel was built without perf events");
    if (filtered) {
        error_set(error, code, "a seccomp filter, such as a container's, blocks perf_event_open");
        return error_remedy(error, "start the container with --cap-add PERFMON, or with a seccomp "
                                   "profile that allows perf_event_open");
    }
    if (!paranoid_allows(needed, error)) return false;
    error_set(error, code, "a security policy, such as SELinux's, forbids perf_event_open");
    return error_remedy(error, "see the system's audit log");
}

bool obstacle_explain(int code, const struct perf_event_attr *attr, const struct target *target,
                      struct error *error) {
    switch (code) {
    case ESRCH: return error_set(error, code, "it ended before it could be counted");
    case EMFILE:
        error_set(error, code, "papitree ran out of file descriptors");
        return error_remedy(error, "raise the hard limit (ulimit -Hn), or count fewer events");
    case ENFILE: return error_set(error, code, "the system ran out of file descriptors");
    case ENOMEM: return error_set(error, code, "the kernel ran out of memory for counters");
    case EBUSY:
        error_set(error, code, "another program has exclusive use of the counters");
        return error_remedy(error, "stop the other profiler");
    default: break;
    }
    bool hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
    /* No permission would help where there is nothing to permit. */
    if (hardware && !machine_has_pmu()) return no_pmu(error);
    switch (code) {
    case EACCES:
    case EPERM:
    case ENOSYS: return explain_refusal(code, attr, target, error);
    case ENODEV:
        if (target->cpu != ANY_CPU) return error_set(error, ENXIO, "the CPU is offline");
        /* fall through */
    case ENOENT:
    case EOPNOTSUPP:
        return error_set(error, ENOENT, "not supported by this %s", hardware ? "CPU" : "kernel");
    default: return error_set(error, code, "the kernel refuses it: %s", strerror(code));
    }
}

bool obstacle_blame(struct error *error, const char *format, ...) {
    struct error bare = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    size_t length = strlen(error->cause);
    snprintf(error->cause + length, sizeof error->cause - length, ": %.400s", bare.cause);
    return false;
}
