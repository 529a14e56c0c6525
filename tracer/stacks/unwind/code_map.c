#include "tracer/stacks/unwind/code_map.h"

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

/* perf's name for it is "//anon". Shared and huge anonymous pages are files to the kernel. */
static bool is_anonymous(const char *path) {
    static const char *const names[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strncmp(path, names[i], strlen(names[i])) == 0) return true;
    return path[0] != '/' && strcmp(path, "[vdso]") != 0;
}

const char *code_map_path(struct run *run, const char *path) {
    static const char deleted[] = " (deleted)";
    if (!path || is_anonymous(path)) return NULL;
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
    parts[count++].mapping.path = code_map_path(run, mapping->path);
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

void code_map_read_proc(struct code_map *map, struct run *run, pid_t tid) {
    struct task_maps_reader reader;
    if (!task_maps_begin(&reader, tid)) return;
    for (struct mapping mapping; task_maps_read(&reader, &mapping);)
        if (mapping.executable &&
            (!code_map_find(map, mapping.start) || !code_map_find(map, mapping.end - 1)))
            code_map_add(map, run, &mapping);
    task_maps_end(&reader);
}
