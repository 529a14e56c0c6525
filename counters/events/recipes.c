#include "counters/events/recipes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* clang-format off */
/* The formulas. Their columns are instructions, then the accesses and misses of L1d, L2, LLC. */
static const char *const by_misses[] =       {"0", "1", "2", "2", "3", "3", "4"};
static const char *const by_llc_hits[] =     {"0", "1", "2", "2", "3", "3", "3-4"};
static const char *const by_pairs[] =        {"0", "1", "2", "3", "4", "5", "6"};
static const char *const by_pairs_no_l2[] =  {"0", "1", "2", "",  "",  "3", "4"};
static const char *const by_llc_pair[] =     {"0", "1", "2", "2", "3", "4", "5"};
static const char *const only_llc_pair[] =   {"0", "",  "",  "",  "",  "1", "2"};
static const char *const by_pairs_no_llc[] = {"0", "1", "2", "3", "4", "",  ""};

#define INSTRUCTIONS {"instructions", 0}

static const struct core_recipe ivy_bridge = {{
    INSTRUCTIONS,
    {"MEM_UOPS_RETIRED:ALL_LOADS", 0x81d0},
    {"MEM_LOAD_UOPS_RETIRED:L1_MISS", 0x08d1},
    {"MEM_LOAD_UOPS_RETIRED:L2_MISS", 0x10d1},
    {"MEM_LOAD_UOPS_RETIRED:L3_MISS", 0x20d1},
}, by_misses};

static const struct core_recipe skylake = {{
    INSTRUCTIONS,
    {"MEM_INST_RETIRED:ALL_LOADS", 0x81d0},
    {"MEM_LOAD_RETIRED:L1_MISS", 0x08d1},
    {"MEM_LOAD_RETIRED:L2_MISS", 0x10d1},
    {"MEM_LOAD_RETIRED:L3_MISS", 0x20d1},
}, by_misses};

static const struct core_recipe gracemont = {{
    INSTRUCTIONS,
    {"MEM_UOPS_RETIRED:ALL_LOADS", 0x81d0},
    {"MEM_LOAD_UOPS_RETIRED:L1_MISS", 0x08d1},
    {"MEM_LOAD_UOPS_RETIRED:L2_MISS", 0x10d1},
    {"MEM_LOAD_UOPS_RETIRED:DRAM_HIT", 0x80d1},
}, by_misses};

/* The E-cores after Gracemont have other masks for event d1, and differ only at the last level. */
#define LATER_E_CORE \
    INSTRUCTIONS, \
    {"MEM_UOPS_RETIRED:ALL_LOADS", 0x81d0}, \
    {"MEM_LOAD_UOPS_RETIRED:L1_MISS", 0x40d1}, \
    {"MEM_LOAD_UOPS_RETIRED:L2_MISS", 0x80d1}

static const struct core_recipe meteor_lake_e = {{
    LATER_E_CORE, {"MEM_LOAD_UOPS_MISC_RETIRED:LOCAL_DRAM", 0x02d4},
}, by_misses};

static const struct core_recipe arrow_lake_e = {{
    LATER_E_CORE, {"MEM_LOAD_UOPS_RETIRED:L3_HIT", 0x1cd1},
}, by_llc_hits};

static const struct core_recipe lunar_lake_e = {{
    LATER_E_CORE, {"MEM_LOAD_UOPS_LLC_MISS_RETIRED:LOCAL_DRAM:MEMSIDE_CACHE", 0x41d3},
}, by_misses};

static const struct core_recipe sierra_forest = {{
    LATER_E_CORE, {"MEM_LOAD_UOPS_L3_MISS_RETIRED:ALL", 0xffd3},
}, by_misses};

/* Nova Lake's P-cores have new masks for event d1, one of them in the second mask byte, bits 40 to
 * 47. Their L3 misses need an off-module response register, which the generic events set up. */
static const struct core_recipe nova_lake = {{
    INSTRUCTIONS,
    {"MEM_INST_RETIRED:ALL_LOADS", 0x81d0},
    {"MEM_LOAD_RETIRED:L1_MISS", 0x10d1},
    {"MEM_LOAD_RETIRED:L2_MISS", 0x8000000000d1},
    {"LLC-loads", 0},
    {"LLC-load-misses", 0},
}, by_llc_pair};

/* Intel's list for these cores, version 1.00, has no event for retired loads. */
static const struct core_recipe nova_lake_e = {{
    INSTRUCTIONS, {"LLC-loads", 0}, {"LLC-load-misses", 0},
}, only_llc_pair};

/* Event 43 counts fills of L1d, with a mask bit for each place that the line can come from: 01 is
 * the core's L2, and 02 its core complex. A level's misses are the fills from everywhere beyond it.
 * Counting each level with one combined mask, not as a sum, lets --stacks sample any of them. */
#define ZEN(event, l2, complex, beyond, beyond_mask) {{ \
    INSTRUCTIONS, \
    {"LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH", 0x0729}, \
    {event ":" l2 ":" complex ":" beyond, ((beyond_mask) | 0x03) << 8 | 0x43}, \
    {event ":" complex ":" beyond, ((beyond_mask) | 0x02) << 8 | 0x43}, \
    {event ":" beyond, (beyond_mask) << 8 | 0x43}, \
}, by_misses}
#define FILLS "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"

static const struct core_recipe zen2 = ZEN("DATA_CACHE_REFILLS_FROM_SYSTEM", "MABRESP_LCL_L2",
    "LS_MABRESP_LCL_CACHE", "LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM", 0x58);
static const struct core_recipe zen3 = ZEN(FILLS, "LCL_L2", "INT_CACHE",
    "EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT", 0x5c);
static const struct core_recipe zen4 = ZEN(FILLS, "LCL_L2", "LOCAL_CCX",
    "NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:FAR_CACHE_NEAR_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR", 0xdc);
static const struct core_recipe zen5 = ZEN(FILLS, "LCL_L2", "LOCAL_CCX",
    "NEAR_FAR_CACHE_NEAR:DRAM_IO_NEAR:NEAR_FAR_CACHE_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR", 0xdc);
static const struct core_recipe zen6 = ZEN(FILLS, "LCL_L2", "LOCAL_CCX",
    "NEAR_CACHE:DRAM_IO_NEAR:FAR_CACHE:DRAM_IO_FAR:ALT_MEM", 0xdc);

/* Arm's architecture fixes these codes, so they serve every type of core of a big.LITTLE CPU. */
#define ARM_L1_AND_L2 \
    INSTRUCTIONS, \
    {"L1D_CACHE", 0x04}, \
    {"L1D_CACHE_REFILL", 0x03}, \
    {"L2D_CACHE", 0x16}, \
    {"L2D_CACHE_REFILL", 0x17}

static const struct core_recipe arm_two_levels = {{ARM_L1_AND_L2}, by_pairs_no_llc};

static const struct core_recipe arm_three_levels = {{
    ARM_L1_AND_L2,
    {"LL_CACHE_RD", 0x36},
    {"LL_CACHE_MISS_RD", 0x37},
}, by_pairs};

/* The kernel has no generic L2 event, and its cache-misses is a different level for each vendor. */
static const struct core_recipe generic = {{
    INSTRUCTIONS,
    {"L1-dcache-loads", 0},
    {"L1-dcache-load-misses", 0},
    {"LLC-loads", 0},
    {"LLC-load-misses", 0},
}, by_pairs_no_l2};

#define INTEL(cpus, models) "Intel retired loads", cpus, VENDOR_INTEL, 6, models
#define AMD(cpus, family, models) "AMD demand fills", cpus, VENDOR_AMD, family, models
#define ARM(cpus, parts) "Arm cache refills", cpus, VENDOR_ARM, 0x41, parts

static const struct recipe recipes[] = {
    {INTEL("Ivy Bridge to Broadwell", "3a 3e 3c 3f 45 46 3d 47 4f 56"), &ivy_bridge, NULL, NULL},
    {INTEL("Skylake to Comet Lake", "4e 55 5e 8e 9e a5 a6"), &skylake, NULL, NULL},
    {INTEL("Ice Lake to Rocket Lake", "6a 6c 7d 7e 8c 8d a7"), &skylake, NULL, NULL},
    {INTEL("Sapphire to Granite Rapids", "8f cf ad ae"), &skylake, NULL, NULL},
    {INTEL("Alder and Raptor Lake", "97 9a b7 ba bf"), &skylake, &gracemont, NULL},
    {INTEL("Alder Lake N", "be"), &gracemont, NULL, NULL},
    {INTEL("Meteor Lake", "aa ac b5"), &skylake, &meteor_lake_e, NULL},
    {INTEL("Arrow Lake", "c5 c6"), &skylake, &arrow_lake_e, &meteor_lake_e},
    {INTEL("Lunar Lake", "bd"), &skylake, &lunar_lake_e, NULL},
    {INTEL("Panther Lake", "cc d5 e5"), &skylake, &sierra_forest, NULL},
    {INTEL("Sierra and Clearwater Forest", "af b6 dd"), &sierra_forest, NULL, NULL},
    {"Intel retired loads, generic last level", "Nova Lake", VENDOR_INTEL, 18, "1 3", &nova_lake, &nova_lake_e, NULL},
    {AMD("Zen 2", 0x17, "30-af"), &zen2, NULL, NULL},
    {AMD("Zen 3", 0x19, "0-f 20-5f"), &zen3, NULL, NULL},
    {AMD("Zen 4", 0x19, "10-1f 60-af"), &zen4, NULL, NULL},
    {AMD("Zen 5", 0x1a, "0-4f 60-7f d0-d7"), &zen5, NULL, NULL},
    {AMD("Zen 6", 0x1a, "50-5f 80-af c0-cf d8-ef"), &zen6, NULL, NULL},
    {ARM("Cortex-A35 to A73", "d04 d03 d07 d08 d09"), &arm_two_levels, NULL, NULL},
    {ARM("Cortex-A55 to A78 and X1", "d05 d0a d0b d0e d0d d41 d4b d44 d4c"), &arm_three_levels, NULL, NULL},
    {ARM("Cortex-A510 to A720, X2 to X4", "d46 d80 d47 d4d d81 d48 d4e d82"), &arm_three_levels, NULL, NULL},
    {ARM("Neoverse N1 to N3, V1 to V3", "d0c d49 d8e d40 d4f d84 d83"), &arm_three_levels, NULL, NULL},
};
/* clang-format on */

static const struct recipe fallback = {
    .name = "generic kernel events", .cpus = "any CPU", .core = &generic};

static bool lists_model(const char *models, unsigned model) {
    while (*models) {
        char *end = NULL;
        unsigned long first = strtoul(models, &end, 16);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 16) : first;
        if (first <= model && model <= last) return true;
        models = end;
    }
    return false;
}

/* Intel's codes depend on the type of core, so a row must know each type that the kernel shows. */
static bool covers_cores(const struct recipe *recipe, const struct machine *machine) {
    if (recipe->vendor == VENDOR_ARM || !machine_is_hybrid(machine)) return true;
    return machine->core_count <=
           1U + (recipe->atom_core != NULL) + (recipe->lowpower_core != NULL);
}

const struct recipe *recipe_for(const struct machine *machine) {
    const struct cpu_id *id = &machine->cpu.id;
    for (const struct recipe *recipe = recipes; recipe < recipes + LENGTH(recipes); recipe++)
        if (recipe->vendor == id->vendor && recipe->family == id->family &&
            lists_model(recipe->models, id->model) && covers_cores(recipe, machine))
            return recipe;
    return &fallback;
}

bool recipe_is_generic(const struct recipe *recipe) {
    return recipe == &fallback;
}

const struct core_recipe *recipe_for_core(const struct recipe *recipe,
                                          const struct core_type *core) {
    if (recipe->atom_core && strcmp(core->pmu, "cpu_atom") == 0) return recipe->atom_core;
    if (recipe->lowpower_core && strcmp(core->pmu, "cpu_lowpower") == 0)
        return recipe->lowpower_core;
    return recipe->core;
}

bool recipe_cores_are_mixed_up(const struct machine *machine) {
    return recipe_for(machine)->atom_core && machine_may_hide_core_types(machine);
}
