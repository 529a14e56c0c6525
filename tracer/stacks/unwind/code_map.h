/* A process's executable mappings, like the lines of /proc/PID/maps that have an x. With --data, a
 * second map holds its other mapped files. */
#pragma once

#include "tracer/stacks/names/code.h"

struct code_range {
    struct mapping mapping; /* its path is NULL for code that was made at run time */
    struct object *object;  /* found on first use */
    bool checked;           /* /proc has been asked whether it is a binary's code after all */
};

static inline uint64_t code_range_offset(const struct code_range *range, uint64_t address) {
    return address - range->mapping.start + range->mapping.file_offset;
}

/* Zeroed, it is empty. */
struct code_map {
    struct code_range *ranges; /* in order of address */
    size_t count;
    uint64_t proc_reads, next_proc_read_ns; /* address_space.c limits its reading by these */
};

void code_map_clear(struct code_map *map);

/* The kernel's name for a mapping as a path that belongs to the run; NULL for anonymous memory. */
const char *code_map_path(struct run *run, const char *path);

/* The path is taken through code_map_path. */
void code_map_add(struct code_map *map, struct run *run, const struct mapping *mapping);

/* Adds what /proc/TID/maps shows now, wherever the map has nothing yet. */
void code_map_read_proc(struct code_map *map, struct run *run, pid_t tid);

/* The index of the first range that ends above an address, or the count. */
size_t code_map_index_from(const struct code_map *map, uint64_t address);

/* NULL if no code is there. Valid until the map changes. */
struct code_range *code_map_find(const struct code_map *map, uint64_t address);
