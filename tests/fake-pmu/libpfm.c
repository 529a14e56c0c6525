/* Makes libpfm4, which asks the CPU itself what it is, answer for the fake one. LIBPFM_FORCE_PMU
 * would also hide the kernel's own events, so the fake CPU's table stays inactive, and is named. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake-pmu/fake.h"

static pfm_err_t real_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *info) {
    REAL(pfm_get_pmu_info);
    return real(pmu, info);
}

pfm_err_t pfm_initialize(void) {
    REAL(pfm_initialize);
    pfm_pmu_info_t started = {.size = sizeof started};
    if (real_pmu_info(PFM_PMU_PERF_EVENT, &started) == PFM_SUCCESS) return PFM_SUCCESS;
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    pfm_err_t result = real();
    unsetenv("LIBPFM_ENCODE_INACTIVE");
    return result;
}

static bool is_ours(const char *pmu) {
    return fake_cpu()->pfm_pmu && strcmp(pmu, fake_cpu()->pfm_pmu) == 0;
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *info) {
    pfm_err_t result = real_pmu_info(pmu, info);
    if (result != PFM_SUCCESS) return result;
    if (info->type != PFM_PMU_TYPE_OS_GENERIC) info->is_present = is_ours(info->name);
    /* A libpfm4 for another architecture has no Skylake, and PAPI needs some core PMU. */
    pfm_pmu_info_t skylake = {.size = sizeof skylake};
    if (pmu == PFM_PMU_PERF_EVENT && is_ours("skl") &&
        real_pmu_info(PFM_PMU_INTEL_SKL, &skylake) != PFM_SUCCESS)
        info->type = PFM_PMU_TYPE_CORE;
    return result;
}

static int real_find_event(const char *name) {
    REAL(pfm_find_event);
    return real(name);
}

enum { NAME_SIZE = 1024 };

/* Names the table that a real CPU of this kind would find the event in. */
static bool qualify(const char *name, char *qualified) {
    const char *pmus[] = {fake_cpu()->pfm_pmu, "perf", "perf_raw"};
    const char *colons = strstr(name, "::"), *bare = colons ? colons + 2 : name;
    /* PAPI's presets use it, from a table that libpfm4 fills only on a real Intel CPU. */
    bool architectural = strncmp(bare, "LLC_REFERENCES", 14) == 0;
    const char *modifiers = architectural ? bare + 14 : "";
    if (architectural) bare = "LONGEST_LAT_CACHE:REFERENCE";
    for (size_t i = 0; i < sizeof pmus / sizeof *pmus; i++) {
        if (!pmus[i]) continue;
        snprintf(qualified, NAME_SIZE, "%s::%s%s", pmus[i], bare, modifiers);
        if (colons && strcasecmp(qualified, name) != 0) continue;
        if (real_find_event(qualified) != PFM_ERR_NOTFOUND) return true;
    }
    return false;
}

int pfm_find_event(const char *name) {
    char qualified[NAME_SIZE];
    return qualify(name, qualified) ? real_find_event(qualified) : PFM_ERR_NOTFOUND;
}

pfm_err_t pfm_get_os_event_encoding(const char *name, int levels, pfm_os_t os, void *encoding) {
    REAL(pfm_get_os_event_encoding);
    char qualified[NAME_SIZE];
    return qualify(name, qualified) ? real(qualified, levels, os, encoding) : PFM_ERR_NOTFOUND;
}
