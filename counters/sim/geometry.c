#include "counters/sim/geometry.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"

#define SPACES " \t\r\n"

enum { KIB = 1 << 10, MIB = 1 << 20, MAX_SIZE = 1 << 30, MAX_SYSFS_CACHES = 8 };

static const struct {
    const char *name, *alias;
    uint32_t usual_size, usual_ways;
} levels[SIM_LEVELS] = {
    {"L1", "L1d", 32 * KIB, 8},
    {"L2", "L2", MIB, 8},
    {"LLC", "L3", 32 * MIB, 16},
};

/* Reads a whole number and the spaces around it. What is too large for any cache saturates. */
static bool take_number(const char **text, uint64_t *number) {
    *text += strspn(*text, SPACES);
    if (!isdigit((unsigned char)**text)) return false;
    char *end;
    *number = strtoull(*text, &end, 10);
    if (*number > MAX_SIZE) *number = MAX_SIZE + 1ULL;
    *text = end + strspn(end, SPACES);
    return true;
}

/* Reads 32768, 32K, 32KB or 32KiB. */
static bool take_size(const char **text, uint64_t *size) {
    static const char units[] = "KMG";
    if (!take_number(text, size)) return false;
    const char *unit = **text ? strchr(units, toupper((unsigned char)**text)) : NULL;
    if (unit) {
        *size <<= 10 * (unit - units + 1);
        *text += strncasecmp(*text + 1, "iB", 2) == 0 ? 2 : 1;
    }
    if (toupper((unsigned char)**text) == 'B') ++*text;
    *text += strspn(*text, SPACES);
    return true;
}

/* Returns NULL, or why there can be no such cache. */
static const char *make_level(struct sim_level *level, uint64_t size, uint64_t ways) {
    if (ways < 1 || ways > SIM_MAX_WAYS) return "the ways must number from 1 to 64";
    if (size > MAX_SIZE) return "the largest size is 1G";
    if (size == 0 || size % (ways * SIM_LINE) != 0)
        return "the size must be a whole number of sets, each of 64 bytes per way";
    *level = (struct sim_level){size / (ways * SIM_LINE), ways};
    return NULL;
}

/* The number of ways nearest to `usual` that divides the size into whole sets. */
static uint64_t ways_for(uint64_t size, uint64_t usual) {
    for (uint64_t distance = 0; distance < SIM_MAX_WAYS; distance++) {
        uint64_t more = usual + distance, fewer = usual - distance;
        if (more <= SIM_MAX_WAYS && size % (more * SIM_LINE) == 0) return more;
        if (distance < usual && size % (fewer * SIM_LINE) == 0) return fewer;
    }
    return usual;
}

/* 0 if the file is missing. */
static uint64_t read_attribute(const char *folder, int index, const char *name) {
    char buffer[32];
    const char *text = buffer;
    uint64_t value = 0;
    if (file_read(buffer, sizeof buffer, "%s/index%d/%s", folder, index, name) > 0)
        take_size(&text, &value);
    return value;
}

struct geometry geometry_from_sysfs(const char *folder) {
    struct geometry geometry;
    for (int i = 0; i < SIM_LEVELS; i++)
        make_level(&geometry.levels[i], levels[i].usual_size, levels[i].usual_ways);

    char type[16];
    for (int index = 0; index < MAX_SYSFS_CACHES; index++) {
        if (file_read(type, sizeof type, "%s/index%d/type", folder, index) < 0) break;
        uint64_t level = read_attribute(folder, index, "level");
        if (type[0] == 'I' || level < 1 || level > SIM_LEVELS) continue;
        make_level(&geometry.levels[level - 1], read_attribute(folder, index, "size"),
                   read_attribute(folder, index, "ways_of_associativity"));
    }
    return geometry;
}

bool huge_pages_are_always_on(void) {
    char text[64] = "";
    file_read(text, sizeof text, "/sys/kernel/mm/transparent_hugepage/enabled");
    return strstr(text, "[always]");
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* NULL, or what is wrong with the item. `seen` has a bit for each level that was given. */
static const char *parse_item(struct geometry *geometry, const char *text, unsigned *seen) {
    size_t length = strcspn(text, "=" SPACES);
    int at = 0;
    while (at < SIM_LEVELS && !is_word(text, length, levels[at].name) &&
           !is_word(text, length, levels[at].alias))
        at++;
    if (at == SIM_LEVELS) return "the levels are L1, L2 and LLC";
    if (*seen & (1U << at)) return "that level is given twice";
    *seen |= 1U << at;

    uint64_t size, ways;
    text += length + strspn(text + length, SPACES);
    static const char syntax[] = "expected LEVEL=SIZE or LEVEL=SIZE:WAYS, in whole numbers";
    if (*text++ != '=' || !take_size(&text, &size)) return syntax;
    if (!*text)
        ways = ways_for(size, geometry->levels[at].ways);
    else if (*text++ != ':' || !take_number(&text, &ways) || *text)
        return syntax;
    return make_level(&geometry->levels[at], size, ways);
}

bool geometry_parse(struct geometry *geometry, const char *text, struct error *error) {
    char *copy = xstrdup(text), *rest = copy;
    const char *fault = NULL;
    unsigned seen = 0;
    while (rest && !fault) {
        char *item = strsep(&rest, ",");
        item += strspn(item, SPACES);
        if (*item && (fault = parse_item(geometry, item, &seen)))
            error_set(error, 0, "cannot simulate the cache '%.100s': %s", item, fault);
    }
    free(copy);
    if (!fault && seen) return true;
    if (!fault) error_set(error, 0, "--sim-cache names no cache");
    error_classify(error, ERROR_BAD_REQUEST);
    return error_remedy(error, "give any of the levels, as in L1=32K:8,L2=1M:8,LLC=32M:16");
}

void geometry_format(const struct geometry *geometry, char text[GEOMETRY_TEXT_SIZE]) {
    int used = 0;
    for (int i = 0; i < SIM_LEVELS; i++) {
        const struct sim_level *level = &geometry->levels[i];
        uint32_t size = level->sets * level->ways * SIM_LINE;
        uint32_t unit = size % MIB == 0 ? MIB : size % KIB == 0 ? KIB : 1;
        used += snprintf(text + used, GEOMETRY_TEXT_SIZE - used, "%s%s=%" PRIu32 "%s:%" PRIu32,
                         i ? "," : "", levels[i].name, size / unit,
                         unit == MIB   ? "M"
                         : unit == KIB ? "K"
                                       : "",
                         level->ways);
    }
}
