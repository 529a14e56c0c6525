#include "counters/machine.h"

#include <glob.h>
#include <libgen.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/file.h"

#define PMUS "/sys/bus/event_source/devices"

/* Enough for the first processor's entry, which is all that the kernel then has to compose. */
enum { CPUINFO_SIZE = 4096 };

/* What follows the colon on the first line that has this key, or "". */
static const char *value_of(const char *cpuinfo, const char *key) {
    size_t length = strlen(key);
    for (const char *line = cpuinfo; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) != 0) continue;
        const char *colon = line + length + strspn(line + length, " \t");
        if (*colon == ':') return colon + 1 + (colon[1] == ' ');
    }
    return "";
}

static unsigned number_of(const char *cpuinfo, const char *key) {
    return (unsigned)strtoul(value_of(cpuinfo, key), NULL, 0);
}

static struct cpu_id parse_id(const char *cpuinfo) {
    bool arm = number_of(cpuinfo, "CPU implementer") != 0;
    struct cpu_id id = {.vendor = arm ? VENDOR_ARM : VENDOR_OTHER,
                        .family = number_of(cpuinfo, arm ? "CPU implementer" : "cpu family"),
                        .model = number_of(cpuinfo, arm ? "CPU part" : "model")};
    const char *vendor = value_of(cpuinfo, "vendor_id");
    if (strncmp(vendor, "GenuineIntel", 12) == 0) id.vendor = VENDOR_INTEL;
    if (strncmp(vendor, "AuthenticAMD", 12) == 0) id.vendor = VENDOR_AMD;
    return id;
}

static bool read_core_type(char *cpus_path, struct core_type *core) {
    size_t count = 0;
    int *cpus = cpu_list_read(cpus_path, &count);
    CPU_ZERO(&core->cpus);
    for (size_t i = 0; i < count; i++) CPU_SET(cpus[i], &core->cpus);
    free(cpus);

    const char *pmu = basename(dirname(cpus_path));
    char text[32];
    if (file_read(text, sizeof text, PMUS "/%s/type", pmu) < 0) return false;
    core->type = (uint32_t)strtoul(text, NULL, 10);
    snprintf(core->pmu, sizeof core->pmu, "%s", pmu);
    return CPU_COUNT(&core->cpus) > 0;
}

/* Only a core PMU has a `cpus` file. The single one of a uniform x86 CPU has none. */
static size_t find_core_types(struct core_type *cores) {
    glob_t found;
    if (glob(PMUS "/*/cpus", 0, NULL, &found) != 0) return 0;
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc && count < MAX_CORE_TYPES; i++)
        count += read_core_type(found.gl_pathv[i], &cores[count]);
    globfree(&found);
    return count;
}

struct cpu machine_cpu(void) {
    char cpuinfo[CPUINFO_SIZE] = "";
    file_read(cpuinfo, sizeof cpuinfo, "/proc/cpuinfo");
    struct cpu cpu = {parse_id(cpuinfo), "", strstr(cpuinfo, " hypervisor") != NULL};
    const char *name = value_of(cpuinfo, "model name");
    snprintf(cpu.name, sizeof cpu.name, "%.*s", (int)strcspn(name, "\n"), name);
    return cpu;
}

void machine_identify(struct machine *machine) {
    machine->cpu = machine_cpu();
    machine->core_count = find_core_types(machine->cores);
    if (machine->core_count > 0) return;
    machine->core_count = 1;
    machine->cores[0] = (struct core_type){.type = PERF_TYPE_RAW};
}

static bool cpuid_says_hybrid(void) {
#if defined(__x86_64__)
    enum { EDX_HYBRID = 1 << 15 };
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & EDX_HYBRID);
#else
    return false;
#endif
}

/* A hypervisor may clear CPUID's bit, so the name that the kernel gives an unknown model's PMU,
 * "generic_arch_v2+" or "generic_arch_v5+", is enough. */
bool machine_may_hide_core_types(const struct machine *machine) {
    char name[32];
    if (*machine->cores[0].pmu || file_read(name, sizeof name, PMUS "/cpu/caps/pmu_name") <= 0)
        return false;
    return strstr(name, "generic_arch") || cpuid_says_hybrid();
}

static size_t count_pmus(void) {
    char type[16];
    struct core_type cores[MAX_CORE_TYPES];
    return file_read(type, sizeof type, PMUS "/cpu/type") > 0 ? 1 : find_core_types(cores);
}

bool machine_has_pmu(void) {
    return count_pmus() > 0;
}

bool machine_has_uniform_pmu(void) {
    return count_pmus() == 1;
}
