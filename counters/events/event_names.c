#include "counters/events/event_names.h"

#include <linux/perf_event.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/sim_counts.h"

#define RECIPE(name) name, NULL, name, TYPE_FROM_RECIPE, 0, NULL
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "PERF_COUNT_HW_" #id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "PERF_COUNT_SW_" #id
#define CACHE(cache, operation, result)                                                            \
    PERF_TYPE_HW_CACHE,                                                                            \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                    \
            PERF_COUNT_HW_CACHE_RESULT_##result << 16,                                             \
        "PERF_COUNT_HW_CACHE_" #cache ":" #operation ":" #result

/* clang-format off */
const struct named_event named_events[] = {
    {RECIPE("l1d-accesses"), "accesses to the L1 data cache"},
    {RECIPE("l1d-misses"), "misses in the L1 data cache"},
    {RECIPE("l2-accesses"), "accesses that reached the L2 cache"},
    {RECIPE("l2-misses"), "misses in the L2 cache"},
    {RECIPE("llc-accesses"), "accesses that reached the last-level cache"},
    {RECIPE("llc-misses"), "misses in the last-level cache"},

    {"instructions", NULL, "instructions", HARDWARE(INSTRUCTIONS), "instructions retired"},
    {"cycles", "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES), "core cycles"},
    {"ref-cycles", NULL, NULL, HARDWARE(REF_CPU_CYCLES), "cycles at a fixed frequency"},
    {"bus-cycles", NULL, NULL, HARDWARE(BUS_CYCLES), "bus cycles"},
    {"branches", "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS), "branches retired"},
    {"branch-misses", NULL, "branch-misses", HARDWARE(BRANCH_MISSES), "mispredicted branches"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", NULL, HARDWARE(STALLED_CYCLES_FRONTEND), "cycles stalled in issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", NULL, HARDWARE(STALLED_CYCLES_BACKEND), "cycles stalled in retirement"},
    /* These two have no role, because the level that they count depends on the vendor. */
    {"cache-references", NULL, NULL, HARDWARE(CACHE_REFERENCES), "accesses: L3 on Intel, L2 on AMD, L1d on Arm"},
    {"cache-misses", NULL, NULL, HARDWARE(CACHE_MISSES), "misses: L3 on Intel, L2 on AMD, L1d on Arm"},

    {"L1-dcache-loads", NULL, "l1d-accesses", CACHE(L1D, READ, ACCESS), "L1 data cache loads"},
    {"L1-dcache-load-misses", NULL, "l1d-misses", CACHE(L1D, READ, MISS), "L1 data cache load misses"},
    {"L1-dcache-stores", NULL, NULL, CACHE(L1D, WRITE, ACCESS), "L1 data cache stores"},
    {"L1-dcache-store-misses", NULL, NULL, CACHE(L1D, WRITE, MISS), "L1 data cache store misses"},
    {"L1-dcache-prefetches", NULL, NULL, CACHE(L1D, PREFETCH, ACCESS), "L1 data cache prefetches"},
    {"L1-icache-loads", "l1i-accesses", "l1i-accesses", CACHE(L1I, READ, ACCESS), "L1 instruction cache fetches"},
    {"L1-icache-load-misses", "l1i-misses", "l1i-misses", CACHE(L1I, READ, MISS), "L1 instruction cache misses"},
    {"LLC-loads", NULL, "llc-accesses", CACHE(LL, READ, ACCESS), "last-level cache loads"},
    {"LLC-load-misses", NULL, "llc-misses", CACHE(LL, READ, MISS), "last-level cache load misses"},
    {"LLC-stores", NULL, NULL, CACHE(LL, WRITE, ACCESS), "last-level cache stores"},
    {"LLC-store-misses", NULL, NULL, CACHE(LL, WRITE, MISS), "last-level cache store misses"},
    {"dTLB-loads", "dtlb-accesses", "dtlb-accesses", CACHE(DTLB, READ, ACCESS), "data TLB loads"},
    {"dTLB-load-misses", "dtlb-misses", "dtlb-misses", CACHE(DTLB, READ, MISS), "data TLB load misses"},
    {"dTLB-stores", NULL, NULL, CACHE(DTLB, WRITE, ACCESS), "data TLB stores"},
    {"dTLB-store-misses", NULL, NULL, CACHE(DTLB, WRITE, MISS), "data TLB store misses"},
    {"iTLB-loads", "itlb-accesses", "itlb-accesses", CACHE(ITLB, READ, ACCESS), "instruction TLB accesses"},
    {"iTLB-load-misses", "itlb-misses", "itlb-misses", CACHE(ITLB, READ, MISS), "instruction TLB misses"},
    {"branch-loads", NULL, NULL, CACHE(BPU, READ, ACCESS), "branch predictor lookups"},
    {"branch-load-misses", NULL, NULL, CACHE(BPU, READ, MISS), "branch predictor misses"},
    {"node-loads", NULL, NULL, CACHE(NODE, READ, ACCESS), "loads from memory"},
    {"node-load-misses", NULL, NULL, CACHE(NODE, READ, MISS), "loads from another NUMA node"},

    {"task-clock", NULL, NULL, SOFTWARE(TASK_CLOCK), "nanoseconds on a CPU"},
    {"cpu-clock", NULL, NULL, SOFTWARE(CPU_CLOCK), "nanoseconds of the CPU's clock"},
    {"page-faults", "faults", NULL, SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", NULL, NULL, SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory"},
    {"major-faults", NULL, NULL, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that needed I/O"},
    {"context-switches", "cs", NULL, SOFTWARE(CONTEXT_SWITCHES), "context switches"},
    {"cpu-migrations", "migrations", NULL, SOFTWARE(CPU_MIGRATIONS), "moves to another CPU"},
};
/* clang-format on */
const size_t named_event_count = LENGTH(named_events);

static const struct {
    const char *preset, *role;
} preset_roles[] = {
    {"PAPI_TOT_INS", "instructions"}, {"PAPI_TOT_CYC", "cycles"},
    {"PAPI_BR_INS", "branches"},      {"PAPI_BR_MSP", "branch-misses"},
    {"PAPI_L1_DCA", "l1d-accesses"},  {"PAPI_L1_DCM", "l1d-misses"},
    {"PAPI_L2_DCA", "l2-accesses"},   {"PAPI_L2_DCM", "l2-misses"},
    {"PAPI_L3_TCA", "llc-accesses"},  {"PAPI_L3_TCM", "llc-misses"},
    {"PAPI_TLB_DM", "dtlb-misses"},   {"PAPI_TLB_IM", "itlb-misses"},
    {"PAPI_L1_ICA", "l1i-accesses"},  {"PAPI_L1_ICM", "l1i-misses"},
};

const struct named_event *named_event_find(const char *name) {
    for (size_t i = 0; i < named_event_count; i++) {
        const struct named_event *event = &named_events[i];
        if (strcasecmp(name, event->name) == 0) return event;
        if (event->alias && strcasecmp(name, event->alias) == 0) return event;
    }
    return NULL;
}

bool event_is_only_simulated(const char *name) {
    const struct sim_event *event = sim_event_find(name);
    return event && event->description;
}

bool role_is_cache_miss(const char *role) {
    return role && (strcmp(role, "l1d-misses") == 0 || strcmp(role, "l2-misses") == 0 ||
                    strcmp(role, "llc-misses") == 0);
}

const char *event_role(const char *name) {
    for (size_t i = 0; i < LENGTH(preset_roles); i++)
        if (strcasecmp(name, preset_roles[i].preset) == 0) return preset_roles[i].role;
    const struct named_event *event = named_event_find(name);
    if (event) return event->role;
    return event_is_only_simulated(name) ? sim_event_find(name)->name : NULL;
}
