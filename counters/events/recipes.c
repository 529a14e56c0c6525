#include "counters/events/recipes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* clang-format off */
/* The formulas. Their columns are instructions, then the accesses and misses of L1d, L2, LLC. */
static const char *const by_misses[] =        {"0", "1", "2",   "2",   "3",  "3",  "4"};
static const char *const by_data_source[] =   {"0", "1", "234", "234", "34", "34", "4"};
static const char *const by_misses_no_llc[] = {"0", "1", "2",   "2",   "3",  "",   ""};
static const char *const by_pairs[] =         {"0", "1", "2",   "3",   "4",  "5",  "6"};
static const char *const by_pairs_no_l2[] =   {"0", "1", "2",   "",    "",   "3",  "4"};

#define INSTRUCTIONS {"instructions", 0}

static const struct core_recipe haswell = {{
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
    {"MEM_LOAD_UOPS_RETIRED:L2_HIT", 0x02d1},
    {"MEM_LOAD_UOPS_RETIRED:L3_HIT", 0x04d1},
    {"MEM_LOAD_UOPS_RETIRED:DRAM_HIT", 0x80d1},
}, by_data_source};

/* Mask 0x80 is DRAM_HIT on Gracemont and L2_MISS here, and no event counts last-level misses. */
static const struct core_recipe crestmont = {{
    INSTRUCTIONS,
    {"MEM_UOPS_RETIRED:ALL_LOADS", 0x81d0},
    {"MEM_LOAD_UOPS_RETIRED:L1_MISS", 0x40d1},
    {"MEM_LOAD_UOPS_RETIRED:L2_MISS", 0x80d1},
}, by_misses_no_llc};

#define ZEN_ACCESSES {"LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH", 0x0729}
#define ZEN2_FILLS "DATA_CACHE_REFILLS_FROM_SYSTEM:"
#define ZEN_FILLS "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:"

static const struct core_recipe zen2 = {{
    INSTRUCTIONS,
    ZEN_ACCESSES,
    {ZEN2_FILLS "MABRESP_LCL_L2", 0x0143},
    {ZEN2_FILLS "LS_MABRESP_LCL_CACHE", 0x0243},
    {ZEN2_FILLS "LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM", 0x5843},
}, by_data_source};

static const struct core_recipe zen3 = {{
    INSTRUCTIONS,
    ZEN_ACCESSES,
    {ZEN_FILLS "LCL_L2", 0x0143},
    {ZEN_FILLS "INT_CACHE", 0x0243},
    {ZEN_FILLS "EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT", 0x5c43},
}, by_data_source};

static const struct core_recipe zen4 = {{
    INSTRUCTIONS,
    ZEN_ACCESSES,
    {ZEN_FILLS "LCL_L2", 0x0143},
    {ZEN_FILLS "LOCAL_CCX", 0x0243},
    {ZEN_FILLS "NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:FAR_CACHE_NEAR_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR", 0xdc43},
}, by_data_source};

static const struct core_recipe zen5 = {{
    INSTRUCTIONS,
    ZEN_ACCESSES,
    {ZEN_FILLS "LCL_L2", 0x0143},
    {ZEN_FILLS "LOCAL_CCX", 0x0243},
    {ZEN_FILLS "NEAR_FAR_CACHE_NEAR:DRAM_IO_NEAR:NEAR_FAR_CACHE_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR", 0xdc43},
}, by_data_source};

static const struct core_recipe neoverse = {{
    INSTRUCTIONS,
    {"L1D_CACHE", 0x04},
    {"L1D_CACHE_REFILL", 0x03},
    {"L2D_CACHE", 0x16},
    {"L2D_CACHE_REFILL", 0x17},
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

#define INTEL "Intel retired loads"
#define AMD "AMD demand fills"
#define ARM "Arm cache refills"

static const struct recipe recipes[] = {
    {INTEL, "Haswell and Broadwell", VENDOR_INTEL, 6, "3c 3f 45 46 3d 47 4f 56", &haswell, NULL},
    {INTEL, "Skylake to Comet Lake", VENDOR_INTEL, 6, "4e 55 5e 8e 9e a5 a6", &skylake, NULL},
    {INTEL, "Ice Lake to Rocket Lake", VENDOR_INTEL, 6, "6a 6c 7d 7e 8c 8d a7", &skylake, NULL},
    {INTEL, "Sapphire to Granite Rapids", VENDOR_INTEL, 6, "8f cf ad ae", &skylake, NULL},
    {INTEL, "Alder and Raptor Lake", VENDOR_INTEL, 6, "97 9a b7 ba bf", &skylake, &gracemont},
    {INTEL, "Alder Lake N", VENDOR_INTEL, 6, "be", &gracemont, NULL},
    {INTEL, "Meteor to Panther Lake", VENDOR_INTEL, 6, "aa ac b5 bd c5 c6 cc", &skylake, &crestmont},
    {INTEL, "Sierra and Clearwater Forest", VENDOR_INTEL, 6, "af b6 dd", &crestmont, NULL},
    {AMD, "Zen 2", VENDOR_AMD, 0x17, "30-af", &zen2, NULL},
    {AMD, "Zen 3", VENDOR_AMD, 0x19, "0-f 20-5f", &zen3, NULL},
    {AMD, "Zen 4", VENDOR_AMD, 0x19, "10-1f 60-af", &zen4, NULL},
    {AMD, "Zen 5", VENDOR_AMD, 0x1a, "0-4f 60-7f", &zen5, NULL},
    {ARM, "Neoverse N1 to N3, V1 to V3", VENDOR_ARM, 0x41, "d0c d49 d8e d40 d4f d84", &neoverse, NULL},
};
/* clang-format on */

static const struct recipe fallback = {
    .name = "generic kernel events", .cpus = "any CPU", .core = &generic, .small_core = &generic};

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

const struct recipe *recipe_for(const struct machine *machine) {
    for (size_t i = 0; i < LENGTH(recipes); i++) {
        const struct recipe *recipe = &recipes[i];
        if (recipe->vendor != machine->cpu.id.vendor || recipe->family != machine->cpu.id.family)
            continue;
        if (machine_is_hybrid(machine) && !recipe->small_core) continue;
        if (lists_model(recipe->models, machine->cpu.id.model)) return recipe;
    }
    return &fallback;
}

bool recipe_is_generic(const struct recipe *recipe) {
    return recipe == &fallback;
}

const struct core_recipe *recipe_for_core(const struct recipe *recipe,
                                          const struct core_type *core) {
    bool small = strcmp(core->pmu, "cpu_atom") == 0 || strcmp(core->pmu, "cpu_lowpower") == 0;
    return small && recipe->small_core ? recipe->small_core : recipe->core;
}
