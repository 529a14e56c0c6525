#include "tracer/cli/doctor/chases.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/file.h"
#include "counters/self-check/workload.h"
#include "counters/sim/geometry.h"

enum {
    MOST_L1D_BYTES = 8 << 10,
    /* More pages than an L2 prefetcher follows at once. */
    LEAST_BYTES_BEYOND_L2 = 256 << 10,
    MOST_BYTES = 512 << 20,
    /* Even a cache that resists thrashing keeps at most a third of a ring this much larger. */
    OVERFLOW_FACTOR = 3,
    LEAST_LOADS = 1 << 20,
    LEAST_LAPS = 16, /* the first finds the caches cold */
    MEMORY_LOADS = 1 << 18,
};

#define CACHE_FILE "/sys/devices/system/cpu/cpu%d/cache/index%d/"

/* geometry_from_sysfs won't do: it makes up the levels that are missing. */
struct caches caches_of_cpu(int cpu) {
    struct caches caches = {0};
    char type[16], level[16], kib[32];
    for (int i = 0; file_read(type, sizeof type, CACHE_FILE "type", cpu, i) > 0; i++) {
        if (*type == 'I' || file_read(level, sizeof level, CACHE_FILE "level", cpu, i) <= 0 ||
            file_read(kib, sizeof kib, CACHE_FILE "size", cpu, i) <= 0)
            continue;
        unsigned long index = strtoul(level, NULL, 10) - 1;
        if (index < CACHE_LEVELS) caches.bytes[index] = strtoull(kib, NULL, 10) << 10;
    }
    return caches;
}

struct caches caches_of_geometry(const char *text) {
    struct geometry geometry = {0};
    struct error error;
    struct caches caches = {0};
    if (!geometry_parse(&geometry, text, &error)) return caches;
    for (size_t i = 0; i < CACHE_LEVELS; i++)
        caches.bytes[i] =
            (uint64_t)geometry.levels[i].sets * geometry.levels[i].ways * SELF_CHECK_LINE;
    return caches;
}

static uint64_t power_of_two_from(uint64_t bytes) {
    uint64_t power = SELF_CHECK_LINE;
    while (power < bytes) power *= 2;
    return power;
}

static uint64_t ring_bytes(enum level level, const struct caches *caches, uint64_t inner) {
    if (level == LEVEL_L1D) {
        uint64_t bytes = MOST_L1D_BYTES, room = caches->bytes[level];
        while (room && bytes > SELF_CHECK_LINE && bytes > room / 2) bytes /= 2;
        return bytes;
    }
    uint64_t bytes = power_of_two_from(OVERFLOW_FACTOR * inner);
    /* Lion Cove counts hits in a 192K level, which sysfs does not list, as L1d's. */
    while (level == LEVEL_L2 && 2 * bytes * OVERFLOW_FACTOR <= caches->bytes[level]) bytes *= 2;
    if (level > LEVEL_L2) bytes = MAX(bytes, LEAST_BYTES_BEYOND_L2);
    if (level == LEVEL_MEMORY) return inner ? MIN(bytes, MOST_BYTES) : MOST_BYTES;
    return inner && bytes <= caches->bytes[level] * 2 / 3 ? bytes : 0;
}

struct chase chase_for(enum level level, const struct caches *caches) {
    uint64_t inner = 0;
    for (size_t i = 0; i < level; i++) inner = MAX(inner, caches->bytes[i]);
    uint64_t bytes = ring_bytes(level, caches, inner), lines = bytes / SELF_CHECK_LINE;
    if (lines == 0) return (struct chase){.level = level};
    if (level == LEVEL_MEMORY)
        return (struct chase){level, lines, MEMORY_LOADS, bytes >= OVERFLOW_FACTOR * inner};
    /* Where there is no third level, the kernel's generic LLC events count the second. */
    return (struct chase){level, lines, MAX(LEAST_LOADS, LEAST_LAPS * lines),
                          level == LEVEL_L1D || caches->bytes[LEVEL_LLC] > 0};
}

/* The part of a ring's loads that may go past the level that holds it. Other programs share the
 * LLC, and physical addresses put too many lines in some sets. */
static const double leaks[CACHE_LEVELS] = {0.01, 0.25, 0.45};

/* The part that must get past a level which the ring overflows. */
static const double LEAST_THROUGH = 0.55;

bool chase_expects_count(const struct chase *chase, size_t event, enum traffic traffic,
                         struct range *range) {
    if (event >= accesses_of(LEVEL_LLC) && !chase->llc_is_known) return false;
    size_t levels_missed = event / 2;
    bool exact = traffic == ONLY_LOADS;
    if (event == 0) /* instructions */
        *range = (struct range){1, 2};
    else if (levels_missed == 0)
        *range = (struct range){0.95, exact || chase->level == LEVEL_L1D ? 1.25 : 6};
    else if (levels_missed <= chase->level)
        *range = (struct range){LEAST_THROUGH, exact ? 1.15 : 4};
    else
        *range = (struct range){0, leaks[chase->level]};
    return true;
}

bool chase_expects_hits(const struct chase *chase, enum level level, enum traffic traffic,
                        struct range *range) {
    if (level > chase->level || (level == LEVEL_LLC && !chase->llc_is_known)) return false;
    if (level == chase->level)
        *range = (struct range){1 - leaks[level], 1};
    else /* When nearly every access misses, noise between the two counters can make the rate
            negative. */
        *range = (struct range){-0.05, traffic == ONLY_LOADS ? 1 - LEAST_THROUGH : 0.85};
    return true;
}
