#include <criterion/criterion.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/events/event_names.h"
#include "counters/events/natives.h"
#include "counters/events/recipes.h"

/* Lets libpfm4 encode the events of CPUs other than this one. Each test has its own process. */
static void set_up(void) {
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
}

TestSuite(recipes, .init = set_up);

static bool encode(const char *pmu, const char *event, struct perf_event_attr *attr) {
    char name[2 * MAX_EVENT_NAME];
    struct error error;
    snprintf(name, sizeof name, "%s::%s", pmu, event);
    return native_encode(name, DOMAIN_USER, attr, &error);
}

/* An older libpfm4, or one for another architecture, lacks some CPUs. */
static bool libpfm_has(const char *pmu) {
    cr_assert_eq(pfm_initialize(), PFM_SUCCESS);
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (pfm_get_pmu_info(id, &info) == PFM_SUCCESS && strcmp(info.name, pmu) == 0) return true;
    }
    return false;
}

/* Gracemont is missing here, as libpfm4 has no names for its L1_MISS and L2_MISS masks. */
Test(recipes, each_code_is_what_libpfm4_makes_of_its_name) {
    static const struct {
        const char *pmu, *core;
        struct cpu_id id;
    } cpus[] = {
        {"ivb", "", {VENDOR_INTEL, 6, 0x3a}},
        {"hsw", "", {VENDOR_INTEL, 6, 0x3c}},
        {"hsw_ep", "", {VENDOR_INTEL, 6, 0x3f}},
        {"bdw", "", {VENDOR_INTEL, 6, 0x3d}},
        {"skl", "", {VENDOR_INTEL, 6, 0x5e}},
        {"clx", "", {VENDOR_INTEL, 6, 0x55}},
        {"icl", "", {VENDOR_INTEL, 6, 0x7e}},
        {"icx", "", {VENDOR_INTEL, 6, 0x6a}},
        {"spr", "", {VENDOR_INTEL, 6, 0x8f}},
        {"gnr", "", {VENDOR_INTEL, 6, 0xad}},
        {"adl_glc", "cpu_core", {VENDOR_INTEL, 6, 0x97}},
        {"amd64_fam17h_zen2", "", {VENDOR_AMD, 0x17, 0x31}},
        {"amd64_fam19h_zen3", "", {VENDOR_AMD, 0x19, 0x01}},
        {"amd64_fam19h_zen4", "", {VENDOR_AMD, 0x19, 0x11}},
        {"amd64_fam1ah_zen5", "", {VENDOR_AMD, 0x1a, 0x02}},
        {"arm_n1", "", {VENDOR_ARM, 0x41, 0xd0c}},
        {"arm_n2", "", {VENDOR_ARM, 0x41, 0xd49}},
        {"arm_v1", "", {VENDOR_ARM, 0x41, 0xd40}},
        {"arm_v2", "", {VENDOR_ARM, 0x41, 0xd4f}},
    };
    size_t known = 0;
    for (size_t i = 0; i < LENGTH(cpus); i++) {
        struct machine machine = {.cpu.id = cpus[i].id, .core_count = 1};
        snprintf(machine.cores[0].pmu, sizeof machine.cores[0].pmu, "%s", cpus[i].core);
        cr_assert_not(recipe_is_generic(recipe_for(&machine)), "%s", cpus[i].pmu);
        const struct ingredient *parts =
            recipe_for_core(recipe_for(&machine), machine.cores)->ingredients;
        struct perf_event_attr attr;
        if (!libpfm_has(cpus[i].pmu)) continue;
        known++;
        for (size_t j = 1; j < MAX_INGREDIENTS && parts[j].name; j++) {
            cr_assert(encode(cpus[i].pmu, parts[j].name, &attr), "%s", parts[j].name);
            cr_assert_eq(attr.config & 0xffff, parts[j].code, "%s::%s", cpus[i].pmu, parts[j].name);
        }
    }
    cr_assert_geq(known, 2);
}

Test(recipes, each_generic_event_is_what_libpfm4_makes_of_its_name) {
    for (size_t i = 0; i < named_event_count; i++) {
        const struct named_event *event = &named_events[i];
        struct perf_event_attr attr;
        if (event->type == TYPE_FROM_RECIPE) continue;
        cr_assert(encode("perf", event->pfm_name, &attr), "%s", event->name);
        cr_assert(attr.type == event->type && attr.config == event->config, "%s", event->name);
    }
}

Test(recipes, each_of_three_types_of_core_gets_its_own_last_level_event) {
    struct machine arrow_lake_h = {
        .cpu.id = {VENDOR_INTEL, 6, 0xc5},
        .cores = {{.pmu = "cpu_core"}, {.pmu = "cpu_atom"}, {.pmu = "cpu_lowpower"}},
        .core_count = 3};
    static const uint64_t codes[] = {0x20d1, 0x1cd1, 0x02d4};
    const struct recipe *recipe = recipe_for(&arrow_lake_h);
    for (size_t i = 0; i < LENGTH(codes); i++)
        cr_assert_eq(recipe_for_core(recipe, &arrow_lake_h.cores[i])->ingredients[4].code,
                     codes[i]);

    /* Alder Lake's row knows two types, so a third must not get the P-cores' codes. */
    arrow_lake_h.cpu.id.model = 0x97;
    cr_assert(recipe_is_generic(recipe_for(&arrow_lake_h)));
}

Test(recipes, a_neighbour_of_a_known_cpu_is_not_mistaken_for_it) {
    static const struct cpu_id strangers[] = {
        {VENDOR_INTEL, 6, 0x2a},  {VENDOR_INTEL, 15, 0x55}, {VENDOR_AMD, 0x17, 0x08},
        {VENDOR_AMD, 0x1a, 0xb0}, {VENDOR_AMD, 6, 0x55},    {VENDOR_ARM, 0x41, 0xd01},
    };
    for (size_t i = 0; i < LENGTH(strangers); i++)
        cr_assert(recipe_is_generic(recipe_for(&(struct machine){.cpu.id = strangers[i]})), "%zu",
                  i);
}
