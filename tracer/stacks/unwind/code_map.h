/* A process's executable mappings, like the lines of /proc/PID/maps that have an x. With --data, a
 * second map holds its other mapped files. */
#pragma once

#include "tracer/stacks/names/code.h"

struct code_range {
    struct mapping mapping; /* its path is NULL for code that was made at run time */
    struct object *object;  /* found on first use */
};

/* Zeroed, it is empty. */
struct code_map {
    struct code_range *ranges; /* in order of address */
    size_t count;
};

void code_map_clear(struct code_map *map);

/* The path is copied into the run. */
void code_map_add(struct code_map *map, struct run *run, const struct mapping *mapping);

/* Adds what /proc/TID/maps shows now, wherever the map has nothing yet. */
void code_map_read_proc(struct code_map *map, struct run *run, pid_t tid);

/* The index of the first range that ends above an address, or the count. */
size_t code_map_index_from(const struct code_map *map, uint64_t address);

/* NULL if no code is there. Valid until the map changes. */
struct code_range *code_map_find(const struct code_map *map, uint64_t address);
