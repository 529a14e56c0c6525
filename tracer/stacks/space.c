#include "tracer/stacks/space.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void space_clear(struct space *space) {
    free(space->regions);
    *space = (struct space){0};
}

static size_t first_ending_after(const struct space *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (space->regions[middle].mapping.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct code_range *space_find(const struct space *space, uint64_t address) {
    size_t index = first_ending_after(space, address);
    if (index == space->count || space->regions[index].mapping.start > address) return NULL;
    return &space->regions[index];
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

void space_map(struct space *space, struct run *run, const struct mapping *mapping) {
    if (mapping->start >= mapping->end) return;
    size_t first = first_ending_after(space, mapping->start), last = first;
    while (last < space->count && space->regions[last].mapping.start < mapping->end) last++;

    /* The regions from `first` to before `last` give way, but for what sticks out at either end. */
    struct code_range parts[3];
    size_t count = 0;
    if (first < last && space->regions[first].mapping.start < mapping->start) {
        parts[count] = space->regions[first];
        parts[count++].mapping.end = mapping->start;
    }
    parts[count] = (struct code_range){.mapping = *mapping};
    parts[count++].mapping.path = file_path(run, mapping->path);
    if (first < last && space->regions[last - 1].mapping.end > mapping->end) {
        parts[count] = space->regions[last - 1];
        parts[count].mapping.file_offset += mapping->end - parts[count].mapping.start;
        parts[count++].mapping.start = mapping->end;
    }

    size_t later = space->count - last;
    space->regions = xrealloc(space->regions, space->count + count, sizeof *parts);
    memmove(space->regions + first + count, space->regions + last, later * sizeof *parts);
    memcpy(space->regions + first, parts, count * sizeof *parts);
    space->count = first + count + later;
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

void space_fill(struct space *space, struct run *run, pid_t tid) {
    char path[32], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    FILE *maps = fopen(path, "re");
    if (!maps) return;
    struct mapping mapping;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        if (!parse_code_line(line, &mapping)) continue;
        if (!space_find(space, mapping.start) || !space_find(space, mapping.end - 1))
            space_map(space, run, &mapping);
    }
    free(line);
    fclose(maps);
}
