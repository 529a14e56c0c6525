/* papitree's side of the code cache: hands out its room, and publishes what is written there. Only
 * the service thread adds to it. */
#pragma once

#include "counters/sim/channel/shared_file.h"
#include "counters/sim/translator/shared_cache.h"

struct code_cache {
    struct shared_file file;
    struct cache_header *header;
    uint32_t code_start, code_at, code_end, huge_end;
    uint32_t tables_at;
    uint32_t max_units, max_points, point_count;
    size_t reserved_bytes, reserved_points; /* for the unit that is being written */
    uint32_t module_count;
    uint32_t entry_counts[MAX_MODULES];
};

bool code_cache_create(struct code_cache *cache, const struct run_settings *settings,
                       struct error *error);
void code_cache_destroy(struct code_cache *cache);

/* It starts as MODULE_UNCHECKED. 0 if there are too many. */
unsigned code_cache_add_module(struct code_cache *cache, const struct module_key *key);
void code_cache_set_state(struct code_cache *cache, unsigned module, enum module_state state);

struct unit_room {
    uint8_t *code;
    struct point *points;
};

/* Where the next unit goes. False if it might not fit. */
bool code_cache_reserve(struct code_cache *cache, size_t bytes, size_t points,
                        struct unit_room *room);

/* Publishes the unit that now fills the room up to `used`, and returns its number. `unit` has its
 * source: `module`, `start` and `source_size`. */
uint32_t code_cache_add_unit(struct code_cache *cache, struct unit unit, struct unit_room used);

/* Replaces any entry that the key had. False if there is no room. */
bool code_cache_add_entry(struct code_cache *cache, unsigned module, uint32_t key, uint32_t entry);
