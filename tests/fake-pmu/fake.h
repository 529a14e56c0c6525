/* A PMU for machines that have none, and the same one for those that do. It stands between the
 * product and the C library, so that the real PAPI, libpfm4 and kernel code all run.
 *
 * A hardware event is opened as page-faults, and reads as that count times the event's weight in
 * cpus.c. A whole CPU is stood in for by the caller's child, or the caller, with descendants.
 *
 * FAKE_PMU_CPU=NAME       a row of cpus.c (skylake). A hybrid has CPU 0 big and CPU 1 small
 * FAKE_PMU_COUNTERS=N     general counters (the row's)
 * FAKE_PMU_OVERFULL=1     a group that is too large opens, and then never counts
 * FAKE_PMU_SHARE=PERCENT  of the time that another task's unpinned groups get (equal turns)
 * FAKE_PMU_UNEQUAL=1      groups that take turns get time in proportion to their size
 * FAKE_PMU_LOSE_AT=N      another task's pinned group is lost at its Nth page fault
 * FAKE_PMU_SILENT=CODES   raw events, in hexadecimal, that always read 0
 * FAKE_PMU_ERRNO=N        perf_event_open fails so; with FAKE_PMU_TASK_ERRNO, for other tasks only
 * FAKE_PMU_PARANOID=N     kernel.perf_event_paranoid, for a user with no capabilities
 * FAKE_PMU_SECCOMP=1      /proc says that there is a seccomp filter
 * FAKE_PMU_YAMA=N         kernel.yama.ptrace_scope
 * FAKE_PMU_TRACEFS=DIR    stands for /sys/kernel/tracing; a tracepoint's weight is its id */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

struct weight {
    uint64_t code;
    unsigned weight;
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

/* 0 for an event that reads nothing, and -1 for one that the CPU does not have. */
int fake_weight(uint32_t type, uint64_t config);

enum { UNSET = -100 };
long fake_setting(const char *name);

/* Declares `real`, the function that this one stands before. */
#define REAL(name)                                                                                 \
    static __typeof__(name) *cached;                                                               \
    __typeof__(name) *real = __atomic_load_n(&cached, __ATOMIC_RELAXED);                           \
    if (!real) __atomic_store_n(&cached, real = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED)
