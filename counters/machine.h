/* What kind of CPU this is, and which PMUs the kernel has for its cores. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum vendor { VENDOR_OTHER, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM };

struct cpu_id {
    enum vendor vendor;
    unsigned family, model; /* on Arm, the implementer and the part number */
};

struct cpu {
    struct cpu_id id;
    char name[128]; /* may be empty */
    bool is_virtual;
};

struct cpu machine_cpu(void);

enum { MAX_CORE_TYPES = 4 };

struct core_type {
    char pmu[64];  /* its name in sysfs; may be empty unless the CPU is hybrid */
    uint32_t type; /* what perf_event_open calls its raw events */
    cpu_set_t cpus;
};

struct machine {
    struct cpu cpu;
    struct core_type cores[MAX_CORE_TYPES];
    size_t core_count; /* at least 1 */
};

void machine_identify(struct machine *machine);

static inline bool machine_is_hybrid(const struct machine *machine) {
    return machine->core_count > 1;
}

/* On Intel: the kernel has one PMU for all cores, though it does not know this model, or CPUID says
 * that the cores differ. */
bool machine_may_hide_core_types(const struct machine *machine);

/* Whether the kernel has a driver for the cores' counters. Needs no permission to count. */
bool machine_has_pmu(void);

/* The same, and all cores share one driver. */
bool machine_has_uniform_pmu(void);
