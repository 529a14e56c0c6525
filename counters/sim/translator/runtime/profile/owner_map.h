/* A number for every 16 bytes of the address space, in a tree like a page table. Setting a range
 * takes time and memory only at its two ends, however long it is. The tree is valid after every
 * single store, so the child of a fork can use it whatever other threads were doing. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

enum { OWNER_NONE = 0, OWNER_MAP_CHUNKS = 24 };

/* Zeroed, every owner is OWNER_NONE. */
struct owner_map {
    uint64_t root;
    union owner_node *free_nodes;
    char *chunks[OWNER_MAP_CHUNKS]; /* of memory for nodes, each twice as large as the last */
    uint64_t used_nodes;
};

/* Where there is no memory for it, part of the range keeps its owner. */
void owner_map_set(struct owner_map *map, const struct process *process, uint64_t start,
                   uint64_t size, uint16_t owner);
uint16_t owner_map_get(const struct owner_map *map, uint64_t address);

/* Whether a range has any of the map's own memory. This needs no lock. */
bool owner_map_overlaps(const struct owner_map *map, uint64_t start, uint64_t size);
void owner_map_unmap(struct owner_map *map);

#pragma GCC visibility pop
