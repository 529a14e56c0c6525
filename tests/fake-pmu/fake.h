/* A PMU for machines that have none, and the same one for those that do. It stands between the
 * product and the C library, so that the real PAPI, libpfm4 and kernel code all run.
 *
 * A hardware event is opened as page-faults, and reads as that count times the event's weight in
 * cpus.c. A whole CPU is stood in for by the caller's child, or the caller, with descendants.
 *
 * FAKE_PMU_CPU=NAME       a row of cpus.c (skylake). A hybrid has CPU 0 big and CPU 1 small
 * FAKE_PMU_COUNTERS=N     general counters (the row's)
 * FAKE_PMU_OVERFULL=1     a group that is too large opens, and then never counts
 * FAKE_PMU_WORKING=N      a group's general counters after the Nth read 0
 * FAKE_PMU_NAME=TEXT      the PMU's caps/pmu_name in sysfs
 * FAKE_PMU_PRECISE=N      the highest precise_ip that a raw event may have (0)
 * FAKE_PMU_LOG=FILE       gets the config, precise_ip and sample_type of each sampling event
 * FAKE_PMU_SHARE=PERCENT  of the time that another task's unpinned groups get (equal turns)
 * FAKE_PMU_UNEQUAL=1      groups that take turns get time in proportion to their size
 * FAKE_PMU_LOSE_AT=N      another task's pinned group is lost at its Nth page fault
 * FAKE_PMU_SILENT=CODES   raw events, in hexadecimal, that always read 0
 * FAKE_PMU_WRONG=A=B,...  raw event A counts what B should
 * FAKE_PMU_TIMES=A=N,...  raw event A counts N times too much
 * FAKE_PMU_CACHES=1       the CPU has the caches of chase.c, and counts --doctor's kernels truly
 * FAKE_PMU_ERRNO=N        perf_event_open fails so; with FAKE_PMU_TASK_ERRNO, for other tasks only
 * FAKE_PMU_PARANOID=N     kernel.perf_event_paranoid, for a user with no capabilities
 * FAKE_PMU_ALL_BARRED=N   the level from which only CAP_SYS_ADMIN may count (3, as on Debian)
 * FAKE_PMU_CAPABILITY=N   the number of a capability that the user has after all
 * FAKE_PMU_UID=N          what geteuid gives, for that user (1000)
 * FAKE_PMU_SECCOMP=1      there is a seccomp filter
 * FAKE_PMU_NO_MEMFD=1     memfd_create is forbidden, so that the simulator can't start
 * FAKE_PMU_YAMA=N         kernel.yama.ptrace_scope
 * FAKE_PMU_TRACEFS=DIR    stands for /sys/kernel/tracing; a tracepoint's weight is its id */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Where a load finds its line. */
enum { FROM_L1 = 1, FROM_L2 = 2, FROM_LLC = 4, FROM_MEMORY = 8 };

struct weight {
    uint64_t code;
    unsigned weight;
    unsigned loads; /* those of a pointer chase that it counts: a set of FROM_ bits */
};

enum { BIG_CORE_TYPE = 4, SMALL_CORE_TYPE = 10 };

struct fake_cpu {
    const char *name;
    const char *cpuinfo;
    const char *pfm_pmu; /* which the installed libpfm4 may not have; or NULL */
    unsigned counters;   /* 0 where there is no PMU */
    bool fixed_counters; /* instructions and cycles have their own */
    const struct weight *weights, *small_core_weights;
};

const struct fake_cpu *fake_cpu(void);
bool fake_is_arm(void);

struct fake_event {
    unsigned weight, loads;
    unsigned factor; /* 1 unless the event is faulty */
};

/* False if the CPU does not have the event. */
bool fake_find_event(uint32_t type, uint64_t config, struct fake_event *event);

/* The loads that a process makes, if it is one of --doctor's kernels and FAKE_PMU_CACHES is set. */
struct chase {
    uint64_t loads; /* 0 for any other process */
    unsigned from;
};
struct chase fake_chase(pid_t pid);

/* The text of a file such as "index0/size" in a CPU's cache folder, or NULL. */
const char *fake_cache_file(const char *name);

/* The errno value with which perf_event_open refuses this user, or 0. */
struct perf_event_attr;
int fake_refusal(const struct perf_event_attr *attr, pid_t pid);

/* Answers capget and prctl(PR_GET_SECCOMP) for that user. False for any other system call. */
bool fake_identity_call(long number, const long *arguments, long *result);

bool fake_is_other_task(pid_t pid);

enum { UNSET = -100 };
long fake_setting(const char *name);

/* Declares `real`, the function that this one stands before. */
#define REAL(name)                                                                                 \
    static __typeof__(name) *cached;                                                               \
    __typeof__(name) *real = __atomic_load_n(&cached, __ATOMIC_RELAXED);                           \
    if (!real) __atomic_store_n(&cached, real = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED)
