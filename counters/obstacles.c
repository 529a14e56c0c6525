#include "counters/obstacles.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/proc_status.h"
#include "counters/machine.h"

/* The highest perf_event_paranoid at which an unprivileged user may count each thing. */
enum { PARANOID_CPUS = 0, PARANOID_KERNEL = 1, PARANOID_USER = 2 };

int obstacle_setting(const char *name) {
    char text[32];
    if (file_read(text, sizeof text, "/proc/sys/kernel/%s", name) <= 0) return NO_SETTING;
    return (int)strtol(text, NULL, 10);
}

static bool has_capability(int capability) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

/* perf_event_open honours only capabilities held in the initial user namespace, whose uid_map
 * covers every id. */
static bool in_user_namespace(void) {
    char map[256] = "";
    return file_read(map, sizeof map, "/proc/self/uid_map") >= 0 && !strstr(map, " 4294967295");
}

static bool has_perf_capability(int capability) {
    return has_capability(capability) && !in_user_namespace();
}

static bool has_seccomp_filter(void) {
    return syscall(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}

/* Above level 2, Debian's kernels (from 3) and Ubuntu's (from 4) refuse every event to anyone
 * without CAP_SYS_ADMIN. Other kernels treat those levels as 2, so only a try can tell. */
static bool paranoid_bars_everything(int level) {
    if (level <= PARANOID_USER) return false;
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, ANY_CPU, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0) close(fd);
    return fd < 0 && errno == EACCES;
}

/* Offers a capability in place of lowering a setting, in the way that suits who is asking. */
static bool advise(struct error *error, const char *capability, const char *setting, int value) {
    if (geteuid() != 0)
        return error_remedy(error,
                            "run as root or with CAP_%s, or have root run: sysctl kernel.%s=%d",
                            capability, setting, value);
    return error_remedy(error,
                        "this root lacks CAP_%s: start the container with --cap-add %s, or on the "
                        "host run: sysctl kernel.%s=%d",
                        capability, capability, setting, value);
}

static bool paranoid_allows(int needed, struct error *error) {
    static const char setting[] = "perf_event_paranoid";
    int level = obstacle_setting(setting);
    if (level <= needed || has_perf_capability(CAP_SYS_ADMIN)) return true;
    bool barred = paranoid_bars_everything(level), has_perfmon = has_perf_capability(CAP_PERFMON);
    if (!barred && (has_perfmon || needed == PARANOID_USER)) return true;

    error_set(error, EACCES, "kernel.%s is %d, which forbids this user %s%s", setting, level,
              barred                    ? "all counting"
              : needed == PARANOID_CPUS ? "counting whole CPUs"
                                        : "counting in kernel mode",
              has_perfmon ? ", even with CAP_PERFMON" : "");
    error_classify(error, ERROR_FORBIDDEN);
    if (in_user_namespace())
        return error_remedy(error,
                            "no capability counts inside a user namespace; have the host's root "
                            "run: sysctl kernel.%s=%d",
                            setting, needed);
    return advise(error, barred ? "SYS_ADMIN" : "PERFMON", setting,
                  has_perfmon ? PARANOID_USER : needed);
}

bool obstacle_may_count_cpus(struct error *error) {
    return paranoid_allows(PARANOID_CPUS, error);
}

bool obstacle_may_trace(enum tracee tracee, struct error *error) {
    enum { YAMA_NOBODY = 3 };
    static const char setting[] = "yama.ptrace_scope";
    int scope = obstacle_setting("yama/ptrace_scope"), needed = tracee == TRACEE_CHILD ? 1 : 0;
    if (scope <= needed || (scope < YAMA_NOBODY && has_capability(CAP_SYS_PTRACE))) return true;
    error_set(error, EPERM, "Yama forbids it: kernel.%s is %d", setting, scope);
    error_classify(error, ERROR_FORBIDDEN);
    if (scope >= YAMA_NOBODY)
        return error_remedy(error,
                            "change that setting for the next boot; until then it is locked");
    return advise(error, "SYS_PTRACE", setting, needed);
}

bool obstacle_explain_ptrace(int code, pid_t tid, struct error *error) {
    struct proc_status status;
    proc_status_read(tid, &status);
    enum tracee tracee = status.parent == getpid() ? TRACEE_CHILD : TRACEE_RUNNING;

    error_set(error, code, "%s", strerror(code));
    if (code == ENOSYS) {
        error_set(error, code, "there is no ptrace here, as under qemu-user");
        error_remedy(error, "use a papitree and a container image for the machine's own "
                            "architecture, or a virtual machine");
    } else if (code == EPERM && status.tracer) {
        error_set(error, code, "process %d traces it already", status.tracer);
        error_remedy(error, "a process can have only one tracer or debugger");
    } else if (code == EPERM && obstacle_may_trace(tracee, error)) {
        error_remedy(error, tracee == TRACEE_CHILD || geteuid() == 0
                                ? "in a container, allow ptrace (--cap-add=SYS_PTRACE)"
                                : "run as root: the process is another user's, or protects itself");
    }
    obstacle_prefix(error, "cannot trace process %d", tid);
    return error_classify(error, ERROR_CANNOT_TRACE);
}

/* Docker's default profile allows the call to a container that has CAP_PERFMON or CAP_SYS_ADMIN.
 * The kernel's own check comes next, and above level 2 it may need the second. */
static bool blame_seccomp(int code, struct error *error) {
    static const char profile[] = "a seccomp profile that allows perf_event_open";
    error_set(error, code, "a seccomp filter, such as a container's, blocks perf_event_open");
    bool needs_admin = obstacle_setting("perf_event_paranoid") > PARANOID_USER;
    if (has_capability(CAP_SYS_ADMIN) || (!needs_admin && has_capability(CAP_PERFMON)))
        return error_remedy(error, "start the container with %s", profile);
    return error_remedy(error, "start the container with --cap-add %s, or with %s",
                        needs_admin ? "SYS_ADMIN" : "PERFMON", profile);
}

bool obstacle_no_pmu(struct error *error) {
    bool is_virtual = machine_cpu().is_virtual;
    error_set(error, ENODEV, "%s",
              is_virtual ? "this virtual machine has no hardware counters"
                         : "the kernel offers no hardware counters on this machine");
    if (is_virtual)
        error_remedy(error, "for hardware counts, use bare metal or a VM with a virtual PMU");
    return error_classify(error, ERROR_NO_PMU);
}

static bool explain_refusal(int code, const struct perf_event_attr *attr,
                            const struct target *target, struct error *error) {
    /* The trial on our own thread has passed, so what differs is the ptrace access check. */
    if (target->kind != TARGET_CPU && target->tid != 0)
        return error_set(error, code,
                         "no permission to count it: it is set-uid, unreadable or another user's");
    int needed = target->kind == TARGET_CPU ? PARANOID_CPUS
                 : attr->exclude_kernel     ? PARANOID_USER
                                            : PARANOID_KERNEL;
    /* A filter answers before the kernel looks at perf_event_paranoid, and with another errno. */
    if (code == EACCES && !paranoid_allows(needed, error)) return false;
    if (obstacle_setting("perf_event_paranoid") == NO_SETTING && code == ENOSYS)
        return error_set(error, code, "this kernel was built without perf events");
    if (has_seccomp_filter()) return blame_seccomp(code, error);
    if (code == ENOSYS)
        return error_set(error, code, "there is no perf_event_open here, as under an emulator");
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
        error_classify(error, ERROR_COUNTERS_BUSY);
        return error_remedy(error, "stop the other profiler");
    default: break;
    }
    bool hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
    /* The kernel checks permission first, but without a PMU no permission would help. */
    if (hardware && !machine_has_pmu()) return obstacle_no_pmu(error);
    switch (code) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        explain_refusal(code, attr, target, error);
        return error_classify(error, ERROR_FORBIDDEN);
    case ENODEV:
        if (target->cpu != ANY_CPU) return error_set(error, ENXIO, "the CPU is offline");
        /* fall through */
    case ENOENT:
    case EOPNOTSUPP:
        return error_set(error, ENOENT, "not supported by this %s", hardware ? "CPU" : "kernel");
    default: return error_set(error, code, "the kernel refuses it: %s", strerror(code));
    }
}

bool obstacle_prefix(struct error *error, const char *format, ...) {
    struct error bare = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    size_t length = strlen(error->cause);
    snprintf(error->cause + length, sizeof error->cause - length, ": %.400s", bare.cause);
    return false;
}
