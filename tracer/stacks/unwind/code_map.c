#include "tracer/stacks/unwind/code_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void code_map_clear(struct code_map *map) {
    free(map->ranges);
    *map = (struct code_map){0};
}

size_t code_map_index_from(const struct code_map *map, uint64_t address) {
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->ranges[middle].mapping.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct code_range *code_map_find(const struct code_map *map, uint64_t address) {
    size_t index = code_map_index_from(map, address);
    if (index == map->count || map->ranges[index].mapping.start > address) return NULL;
    return &map->ranges[index];
}

/* perf calls anonymous memory "//anon", and /proc gives it no name or one in brackets. */
static const char *file_path(struct run *run, const char *path) {
    static const char deleted[] = " (deleted)";
    if (!path) return NULL;
    if (strcmp(path, "[vdso]") != 0 && (path[0] != '/' || path[1] == '/')) return NULL;
    size_t length = strlen(path), suffix = sizeof deleted - 1;
    if (length > suffix && strcmp(path + length - suffix, deleted) == 0) length -= suffix;
    char *trimmed = xasprintf("%.*s", (int)length, path);
    const char *kept = run_text(run, trimmed);
    free(trimmed);
    return kept;
}

void code_map_add(struct code_map *map, struct run *run, const struct mapping *mapping) {
    if (mapping->start >= mapping->end) return;
    size_t first = code_map_index_from(map, mapping->start), last = first;
    while (last < map->count && map->ranges[last].mapping.start < mapping->end) last++;

    /* As with MAP_FIXED, it replaces what it overlaps: the ranges from `first` to before `last`. */
    struct code_range parts[3];
    size_t count = 0;
    if (first < last && map->ranges[first].mapping.start < mapping->start) {
        parts[count] = map->ranges[first];
        parts[count++].mapping.end = mapping->start;
    }
    parts[count] = (struct code_range){.mapping = *mapping};
    parts[count++].mapping.path = file_path(run, mapping->path);
    if (first < last && map->ranges[last - 1].mapping.end > mapping->end) {
        parts[count] = map->ranges[last - 1];
        parts[count].mapping.file_offset += mapping->end - parts[count].mapping.start;
        parts[count++].mapping.start = mapping->end;
    }

    size_t later = map->count - last;
    map->ranges = xrealloc(map->ranges, map->count + count, sizeof *parts);
    memmove(map->ranges + first + count, map->ranges + last, later * sizeof *parts);
    memcpy(map->ranges + first, parts, count * sizeof *parts);
    map->count = first + count + later;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_code_line(char *line, struct mapping *mapping) {
    char *next;
    mapping->start = strtoull(line, &next, 16);
    if (*next != '-') return false;
    mapping->end = strtoull(next + 1, &next, 16);
    if (strnlen(next, 5) < 5 || next[3] != 'x') return false;
    mapping->file_offset = strtoull(next + 5, &next, 16);
    if (!*next || !(next = strchr(next + 1, ' '))) return false;
    mapping->inode = strtoull(next, &next, 10);
    next[strcspn(next, "\n")] = '\0';
    mapping->path = next + strspn(next, " ");
    return true;
}

void code_map_read_proc(struct code_map *map, struct run *run, pid_t tid) {
    char path[32], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    FILE *maps = fopen(path, "re");
    if (!maps) return;
    struct mapping mapping;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        if (!parse_code_line(line, &mapping)) continue;
        if (!code_map_find(map, mapping.start) || !code_map_find(map, mapping.end - 1))
            code_map_add(map, run, &mapping);
    }
    free(line);
    fclose(maps);
}
