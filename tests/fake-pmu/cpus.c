#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake-pmu/fake.h"

/* The codes are the vendors', and on purpose not taken from the product's table. */
/* clang-format off */
#define L1_MISS (FROM_L2 | FROM_LLC | FROM_MEMORY)
#define L2_MISS (FROM_LLC | FROM_MEMORY)
#define LOADS (FROM_L1 | L1_MISS)

static const struct weight intel[] = {
    {0x81d0, 1000, LOADS}, {0x08d1, 100, L1_MISS}, {0x10d1, 40, L2_MISS}, {0x20d1, 10, FROM_MEMORY},
    {0x82d0, 350, 0}, {0x4f2e, 70, L2_MISS}, {0x2424, 11, 0}, /* stores; L3 references; L2 code misses */
    {0x00c0, 4000, LOADS}, {0x003c, 2000, LOADS},             /* instructions; cycles */
    {0x02d1, 60, FROM_L2}, {0x04d1, 30, FROM_LLC}, {0}};
static const struct weight coyote_cove[] = {
    {0x81d0, 1000, LOADS}, {0x10d1, 100, L1_MISS}, {0x8000000000d1, 40, L2_MISS}, {0}};
static const struct weight gracemont[] = {
    {0x81d0, 500, LOADS}, {0x08d1, 50, L1_MISS}, {0x10d1, 20, L2_MISS}, {0x80d1, 5, FROM_MEMORY}, {0}};
#define LATER_E_CORE {0x81d0, 600, LOADS}, {0x40d1, 80, L1_MISS}, {0x80d1, 20, L2_MISS}
static const struct weight meteor_e[] = {LATER_E_CORE, {0x02d4, 8, FROM_MEMORY}, {0}};
static const struct weight arrow_e[] = {LATER_E_CORE, {0x1cd1, 16, FROM_LLC}, {0}};
static const struct weight lunar_e[] = {LATER_E_CORE, {0x41d3, 19, FROM_MEMORY}, {0}};
static const struct weight sierra[] = {LATER_E_CORE, {0xffd3, 9, FROM_MEMORY}, {0}};

/* Fills come from L2 (mask 01, weight 90), the core complex (02, weight 24) and further away. */
#define ZEN(l1, l2, llc, far) \
    {{0x0729, 1200, LOADS}, {l1, 90 + 24 + (far), L1_MISS}, {l2, 24 + (far), L2_MISS}, {llc, far, FROM_MEMORY}, {0}}
static const struct weight zen2[] = ZEN(0x5b43, 0x5a43, 0x5843, 2);
static const struct weight zen3[] = ZEN(0x5f43, 0x5e43, 0x5c43, 3);
static const struct weight zen4[] = ZEN(0xdf43, 0xde43, 0xdc43, 6);

#define ARM_CORE(l1d) {0x08, 4000, LOADS}, {0x11, 2000, LOADS}, \
    {0x04, l1d, LOADS}, {0x03, 150, L1_MISS}, {0x16, 200, L1_MISS}, {0x17, 50, L2_MISS}, \
    {0x10, 24, 0}, {0x01, 13, 0} /* branch misses; L1i refills */
static const struct weight neoverse[] = {ARM_CORE(1500), {0x36, 60, L2_MISS}, {0x37, 12, FROM_MEMORY}, {0}};
static const struct weight cortex_a55[] = {ARM_CORE(700), {0x36, 60, L2_MISS}, {0x37, 12, FROM_MEMORY}, {0}};
static const struct weight cortex_a72[] = {ARM_CORE(1300), {0}};
static const struct weight unlisted[] = {{0}};

static const struct weight generic[] = {
    {PERF_COUNT_HW_INSTRUCTIONS, 4000, LOADS}, {PERF_COUNT_HW_CPU_CYCLES, 2000, LOADS},
    {PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 800, 0}, {PERF_COUNT_HW_BRANCH_MISSES, 24, 0},
    {PERF_COUNT_HW_CACHE_REFERENCES, 70, L2_MISS}, {PERF_COUNT_HW_CACHE_MISSES, 14, FROM_MEMORY}, {0}};

enum { MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16 };
static const struct weight generic_caches[] = {
    {PERF_COUNT_HW_CACHE_L1D, 900, LOADS},  {PERF_COUNT_HW_CACHE_L1D | MISS, 45, L1_MISS},
    {PERF_COUNT_HW_CACHE_L1I | MISS, 13, 0},
    {PERF_COUNT_HW_CACHE_LL, 30, L2_MISS},  {PERF_COUNT_HW_CACHE_LL | MISS, 6, FROM_MEMORY},
    {PERF_COUNT_HW_CACHE_DTLB, 950, LOADS}, {PERF_COUNT_HW_CACHE_DTLB | MISS, 19, 0},
    {PERF_COUNT_HW_CACHE_ITLB, 300, 0},     {PERF_COUNT_HW_CACHE_ITLB | MISS, 3, 0}, {0}};

enum { ANY_OTHER_RAW_EVENT = 7 };

#define X86(vendor, family, model) \
    "processor\t: 0\nvendor_id\t: " vendor "\ncpu family\t: " #family "\nmodel\t\t: " #model \
    "\nmodel name\t: Fake CPU\n"
#define INTEL(model) X86("GenuineIntel", 6, model)
#define AMD(family, model) X86("AuthenticAMD", family, model)
#define ARM(part) "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: " #part "\n"

static const struct fake_cpu cpus[] = {
    {"skylake", INTEL(94), "skl", 4, true, intel, NULL},
    {"haswell", INTEL(60), "hsw", 4, true, intel, NULL},
    {"ivy-bridge", INTEL(58), "ivb", 4, true, intel, NULL},
    {"ivy-town", INTEL(62), "ivb_ep", 4, true, intel, NULL},
    {"broadwell", INTEL(79), "bdw_ep", 4, true, intel, NULL},
    {"ice-lake", INTEL(106), "icx", 8, true, intel, NULL},
    {"sapphire-rapids", INTEL(143), "spr", 8, true, intel, NULL},
    {"granite-rapids", INTEL(173), NULL, 8, true, intel, NULL},
    {"alder-lake", INTEL(151), NULL, 6, true, intel, gracemont},
    {"alder-lake-n", INTEL(190), NULL, 6, true, gracemont, NULL},
    {"meteor-lake", INTEL(170), NULL, 8, true, intel, meteor_e},
    {"arrow-lake", INTEL(198), NULL, 8, true, intel, arrow_e},
    {"lunar-lake", INTEL(189), NULL, 8, true, intel, lunar_e},
    {"panther-lake", INTEL(229), NULL, 8, true, intel, sierra},
    {"wildcat-lake", INTEL(213), NULL, 8, true, intel, sierra},
    {"nova-lake", X86("GenuineIntel", 18, 1), NULL, 8, true, coyote_cove, unlisted},
    {"nova-lake-p-cores", X86("GenuineIntel", 18, 3), NULL, 8, true, coyote_cove, NULL},
    {"sierra-forest", INTEL(175), NULL, 8, true, sierra, NULL},
    {"alder-lake-one-pmu", INTEL(151), NULL, 6, true, intel, NULL},
    {"zen2", AMD(23, 49), "amd64_fam17h_zen2", 5, false, zen2, NULL},
    {"zen3", AMD(25, 33), "amd64_fam19h_zen3", 5, false, zen3, NULL},
    {"zen4", AMD(25, 17), "amd64_fam19h_zen4", 5, false, zen4, NULL},
    {"zen4-desktop", AMD(25, 97), NULL, 5, false, zen4, NULL},
    {"zen5", AMD(26, 68), "amd64_fam1ah_zen5", 5, false, zen4, NULL},
    {"zen5-d0", AMD(26, 208), NULL, 5, false, zen4, NULL},
    {"zen6", AMD(26, 80), NULL, 5, false, zen4, NULL},
    {"cortex-a72", ARM(0xd08), NULL, 6, false, cortex_a72, NULL},
    {"cortex-a76", ARM(0xd0b), NULL, 6, false, neoverse, NULL},
    {"big-little", ARM(0xd0b), NULL, 6, false, neoverse, cortex_a55},
    {"neoverse-v3ae", ARM(0xd83), NULL, 6, false, neoverse, NULL},
    {"neoverse-n1", ARM(0xd0c), "arm_n1", 6, false, neoverse, NULL},
    {"neoverse-v2", ARM(0xd4f), "arm_v2", 6, false, neoverse, NULL},
    {"unknown", X86("CentaurHauls", 7, 59), NULL, 6, false, unlisted, NULL},
    {"unknown-hybrid", X86("GenuineIntel", 99, 1), NULL, 6, true, unlisted, unlisted},
    {"no-pmu", INTEL(85) "flags\t\t: fpu hypervisor\n", "skx", 0, false, unlisted, NULL},
};
/* clang-format on */

const struct fake_cpu *fake_cpu(void) {
    const char *name = getenv("FAKE_PMU_CPU");
    for (size_t i = 0; i < sizeof cpus / sizeof *cpus; i++)
        if (!name || strcmp(name, cpus[i].name) == 0) return &cpus[i];
    fprintf(stderr, "the fake PMU has no CPU called %s\n", name);
    abort();
}

long fake_setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : UNSET;
}

bool fake_is_arm(void) {
    return strstr(fake_cpu()->cpuinfo, "CPU implementer") != NULL;
}

static bool look_up(const struct weight *weights, uint64_t code, struct weight *found) {
    for (; weights->weight; weights++) {
        if (weights->code != code) continue;
        *found = *weights;
        return true;
    }
    return false;
}

/* Searches a list of CODE or CODE=VALUE, both hexadecimal. */
static bool is_listed(const char *setting, uint64_t code, uint64_t *value) {
    char *end = NULL;
    for (const char *text = getenv(setting); text && *text; text = end + (*end != '\0')) {
        uint64_t listed = strtoull(text, &end, 16), paired = 0;
        if (*end == '=') paired = strtoull(end + 1, &end, 16);
        if (listed != code) continue;
        *value = paired;
        return true;
    }
    return false;
}

static bool find_raw(const struct weight *weights, uint64_t code, struct fake_event *event) {
    uint64_t meant = code, factor = 1;
    is_listed("FAKE_PMU_WRONG", code, &meant);
    is_listed("FAKE_PMU_TIMES", code, &factor);
    is_listed("FAKE_PMU_SILENT", code, &factor);
    struct weight found = {meant, ANY_OTHER_RAW_EVENT, 0};
    look_up(weights, meant, &found);
    *event = (struct fake_event){found.weight, found.loads, (unsigned)factor};
    return true;
}

bool fake_find_event(uint32_t type, uint64_t config, struct fake_event *event) {
    const struct fake_cpu *cpu = fake_cpu();
    if (cpu->counters == 0) return false;
    if (type == BIG_CORE_TYPE) return find_raw(cpu->weights, config, event);
    if (type == SMALL_CORE_TYPE && cpu->small_core_weights)
        return find_raw(cpu->small_core_weights, config, event);
    if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE) return false;
    /* As before Linux 6.6, Arm's driver refuses a generic event that names a PMU in its config. */
    if (fake_is_arm() && config >> 32) return false;
    struct weight found;
    if (!look_up(type == PERF_TYPE_HARDWARE ? generic : generic_caches, (uint32_t)config, &found))
        return false;
    *event = (struct fake_event){found.weight, found.loads, 1};
    return true;
}
