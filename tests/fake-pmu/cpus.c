#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake-pmu/fake.h"

/* The codes are the vendors', and on purpose not taken from the product's table. */
/* clang-format off */
static const struct weight intel[] = {
    {0x81d0, 1000}, {0x08d1, 100}, {0x10d1, 40}, {0x20d1, 10}, /* loads; L1, L2, L3 misses */
    {0x82d0, 350}, {0x4f2e, 70}, {0x2424, 11}, /* stores; L3 references; L2 code misses */
    {0x00c0, 4000}, {0x003c, 2000}, {0}};      /* instructions; cycles */
static const struct weight gracemont[] = {{0x81d0, 500}, {0x02d1, 30}, {0x04d1, 15}, {0x80d1, 5}, {0}};
static const struct weight crestmont[] = {{0x81d0, 600}, {0x40d1, 80}, {0x80d1, 20}, {0}};
static const struct weight zen2[] = {{0x0729, 1200}, {0x0143, 90}, {0x0243, 24}, {0x5843, 2}, {0}};
static const struct weight zen3[] = {{0x0729, 1200}, {0x0143, 90}, {0x0243, 24}, {0x5c43, 3}, {0}};
static const struct weight zen4[] = {{0x0729, 1200}, {0x0143, 90}, {0x0243, 24}, {0xdc43, 6}, {0}};
static const struct weight neoverse[] = {
    {0x04, 1500}, {0x03, 150}, {0x16, 200}, {0x17, 50}, {0x36, 60}, {0x37, 12}, {0}};
static const struct weight unlisted[] = {{0}};

static const struct weight generic[] = {
    {PERF_COUNT_HW_INSTRUCTIONS, 4000}, {PERF_COUNT_HW_CPU_CYCLES, 2000},
    {PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 800}, {PERF_COUNT_HW_BRANCH_MISSES, 24},
    {PERF_COUNT_HW_CACHE_REFERENCES, 70}, {PERF_COUNT_HW_CACHE_MISSES, 14}, {0}};

enum { MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16 };
static const struct weight generic_caches[] = {
    {PERF_COUNT_HW_CACHE_L1D, 900},  {PERF_COUNT_HW_CACHE_L1D | MISS, 45},
    {PERF_COUNT_HW_CACHE_LL, 30},    {PERF_COUNT_HW_CACHE_LL | MISS, 6},
    {PERF_COUNT_HW_CACHE_DTLB, 950}, {PERF_COUNT_HW_CACHE_DTLB | MISS, 19},
    {PERF_COUNT_HW_CACHE_ITLB, 300}, {PERF_COUNT_HW_CACHE_ITLB | MISS, 3}, {0}};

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
    {"broadwell", INTEL(79), "bdw_ep", 4, true, intel, NULL},
    {"ice-lake", INTEL(106), "icx", 8, true, intel, NULL},
    {"sapphire-rapids", INTEL(143), "spr", 8, true, intel, NULL},
    {"granite-rapids", INTEL(173), NULL, 8, true, intel, NULL},
    {"alder-lake", INTEL(151), NULL, 6, true, intel, gracemont},
    {"alder-lake-n", INTEL(190), NULL, 6, true, gracemont, NULL},
    {"meteor-lake", INTEL(170), NULL, 8, true, intel, crestmont},
    {"sierra-forest", INTEL(175), NULL, 8, true, crestmont, NULL},
    {"zen2", AMD(23, 49), "amd64_fam17h_zen2", 5, false, zen2, NULL},
    {"zen3", AMD(25, 33), "amd64_fam19h_zen3", 5, false, zen3, NULL},
    {"zen4", AMD(25, 17), "amd64_fam19h_zen4", 5, false, zen4, NULL},
    {"zen4-desktop", AMD(25, 97), NULL, 5, false, zen4, NULL},
    {"zen5", AMD(26, 68), "amd64_fam1ah_zen5", 5, false, zen4, NULL},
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

static int look_up(const struct weight *weights, uint64_t code, int otherwise) {
    for (; weights->weight; weights++)
        if (weights->code == code) return (int)weights->weight;
    return otherwise;
}

static bool is_silent(uint64_t code) {
    char *end = NULL;
    for (const char *text = getenv("FAKE_PMU_SILENT"); text && *text; text = end + (*end != '\0'))
        if (strtoull(text, &end, 16) == code) return true;
    return false;
}

int fake_weight(uint32_t type, uint64_t config) {
    const struct fake_cpu *cpu = fake_cpu();
    if (cpu->counters == 0) return -1;
    if (type == PERF_TYPE_HARDWARE) return look_up(generic, (uint32_t)config, -1);
    if (type == PERF_TYPE_HW_CACHE) return look_up(generic_caches, (uint32_t)config, -1);
    const struct weight *weights = type == BIG_CORE_TYPE     ? cpu->weights
                                   : type == SMALL_CORE_TYPE ? cpu->small_core_weights
                                                             : NULL;
    if (!weights) return -1;
    return is_silent(config) ? 0 : look_up(weights, config, ANY_OTHER_RAW_EVENT);
}
