#include "counters/sim/translator/runtime/profile/owner_map.h"

#include "counters/sim/translator/runtime/threads/threads.h"

enum {
    GRANULE_BITS = 4, /* malloc's alignment */
    PAGE_BITS = 12,
    LEVEL_BITS = 6,
    ADDRESS_BITS = PAGE_BITS + 6 * LEVEL_BITS,
    CELLS = 1 << LEVEL_BITS,
    GRANULES = 1 << (PAGE_BITS - GRANULE_BITS),
    FIRST_CHUNK_NODES = 2048,
};

/* A cell is the owner of all its addresses or, if it is larger than any owner, points to the node
 * that divides them. `bits` is the logarithm of how many addresses a cell has. */
union owner_node {
    uint64_t cells[CELLS];
    uint16_t granules[GRANULES]; /* of a page */
    union owner_node *next_free;
};

static union owner_node *node_of(uint64_t cell) {
    return cell > UINT16_MAX ? (union owner_node *)cell : NULL;
}

static uint64_t chunk_bytes(unsigned chunk) {
    return FIRST_CHUNK_NODES * sizeof(union owner_node) << chunk;
}

static union owner_node *take_node(struct owner_map *map, const struct process *process) {
    union owner_node *node = map->free_nodes;
    if (node) {
        STORE_RELEASE(map->free_nodes, node->next_free);
        return node;
    }
    unsigned chunk = 63 - __builtin_clzll(map->used_nodes / FIRST_CHUNK_NODES + 1);
    if (chunk == OWNER_MAP_CHUNKS) return NULL;
    if (!map->chunks[chunk])
        STORE_RELEASE(map->chunks[chunk], map_memory(process, chunk_bytes(chunk)));
    if (!map->chunks[chunk]) return NULL;
    uint64_t in_earlier_chunks = FIRST_CHUNK_NODES * ((1ULL << chunk) - 1);
    return (union owner_node *)map->chunks[chunk] + (map->used_nodes++ - in_earlier_chunks);
}

static void free_tree(struct owner_map *map, union owner_node *node, unsigned bits) {
    for (unsigned i = 0; bits > PAGE_BITS && i < CELLS; i++)
        if (node_of(node->cells[i])) free_tree(map, node_of(node->cells[i]), bits - LEVEL_BITS);
    node->next_free = map->free_nodes;
    STORE_RELEASE(map->free_nodes, node);
}

/* The node that divides a cell, which is made if need be. */
static union owner_node *divide(struct owner_map *map, const struct process *process,
                                uint64_t *cell, unsigned bits) {
    union owner_node *node = node_of(*cell);
    if (node || !(node = take_node(map, process))) return node;
    uint64_t filling = bits == PAGE_BITS ? *cell * 0x0001000100010001 : *cell;
    for (unsigned i = 0; i < CELLS; i++) node->cells[i] = filling;
    STORE_RELEASE(*cell, (uintptr_t)node);
    return node;
}

struct setting {
    struct owner_map *map;
    const struct process *process;
    uint16_t owner;
};

/* The addresses from `first` to `last`, inclusive, are all the cell's. */
static void set_in_cell(const struct setting *setting, uint64_t *cell, unsigned bits,
                        uint64_t first, uint64_t last) {
    while (*cell != setting->owner) {
        union owner_node *node = node_of(*cell);
        if ((last - first + 1) >> bits) {
            STORE_RELEASE(*cell, setting->owner);
            if (node) free_tree(setting->map, node, bits);
            return;
        }
        if (!node && !(node = divide(setting->map, setting->process, cell, bits))) return;
        if (bits == PAGE_BITS) {
            for (uint64_t i = first >> GRANULE_BITS; i <= last >> GRANULE_BITS; i++)
                node->granules[i % GRANULES] = setting->owner;
            return;
        }
        bits -= LEVEL_BITS;
        for (uint64_t end; (end = first | ((1ULL << bits) - 1)) < last; first = end + 1) {
            uint64_t *part = &node->cells[(first >> bits) % CELLS];
            if (*part != setting->owner) set_in_cell(setting, part, bits, first, end);
        }
        cell = &node->cells[(first >> bits) % CELLS];
    }
}

void owner_map_set(struct owner_map *map, const struct process *process, uint64_t start,
                   uint64_t size, uint16_t owner) {
    uint64_t last = start + size - 1;
    if (size && last >= start && !(last >> ADDRESS_BITS))
        set_in_cell(&(struct setting){map, process, owner}, &map->root, ADDRESS_BITS, start, last);
}

uint16_t owner_map_get(const struct owner_map *map, uint64_t address) {
    uint64_t cell = address >> ADDRESS_BITS ? OWNER_NONE : map->root;
    for (unsigned bits = ADDRESS_BITS; node_of(cell);) {
        if (bits == PAGE_BITS) return node_of(cell)->granules[(address >> GRANULE_BITS) % GRANULES];
        bits -= LEVEL_BITS;
        cell = node_of(cell)->cells[(address >> bits) % CELLS];
    }
    return (uint16_t)cell;
}

bool owner_map_overlaps(const struct owner_map *map, uint64_t start, uint64_t size) {
    for (unsigned i = 0; i < OWNER_MAP_CHUNKS && LOAD_ACQUIRE(map->chunks[i]); i++)
        if (ranges_overlap(start, size, (uintptr_t)map->chunks[i], chunk_bytes(i))) return true;
    return false;
}

void owner_map_unmap(struct owner_map *map) {
    for (unsigned i = 0; i < OWNER_MAP_CHUNKS && map->chunks[i]; i++)
        KERNEL(SYS_munmap, map->chunks[i], chunk_bytes(i));
}
