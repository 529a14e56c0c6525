#include "counters/sim/translator/service/code_cache.h"

#include <assert.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "counters/sim/translator/layout.h"

enum {
    /* Everything must be within 2 GB of everything else. Only what is written takes memory. */
    CACHE_SIZE = 1 << 30,
    LEAST_CACHE_SIZE = 4 << 20,
    FIRST_TABLE_BITS = 8,
    UNIT_ALIGNMENT = 16,
    ADVICE_COLLAPSE = 25, /* MADV_COLLAPSE, from Linux 6.1 */
};

static char *at(const struct code_cache *cache, uint64_t position) {
    return (char *)cache->header + position;
}

static struct module *module_of(const struct code_cache *cache, unsigned number) {
    return (struct module *)at(cache, cache->header->modules_at) + number;
}

/* The header and the code come first, and the rest is shared out in 32nds. */
static void divide(struct code_cache *cache, uint32_t size) {
    struct cache_header *header = cache->header;
    uint32_t modules_size = MAX_MODULES * sizeof(struct module);
    uint32_t part = (size - modules_size) / 32 / 4096 * 4096;
    cache->code_start = cache->code_at = roundup(sizeof *header, 4096);
    cache->code_end = header->modules_at = 22 * part;
    header->units_at = header->modules_at + modules_size;
    header->points_at = header->units_at + part;
    cache->tables_at = header->points_at + 7 * part;
    cache->max_units = MIN(part / sizeof(struct unit), (1 << UNIT_NUMBER_BITS) - 1);
    cache->max_points = 7UL * part / sizeof(struct point);
    header->size = size;
}

bool code_cache_create(struct code_cache *cache, const struct run_settings *settings,
                       struct error *error) {
    size_t size = shared_file_fit(CACHE_SIZE);
    if (size < LEAST_CACHE_SIZE) {
        error_set(error, EFBIG, "the file size limit leaves no room for the simulator");
        return error_remedy(error, "raise the limit of `ulimit -f` to 4 MB or more");
    }
    if (!shared_file_create(&cache->file, "papitree-code", size, OTHERS_READ, error)) return false;
    cache->header = cache->file.memory;
    cache->header->settings = *settings;
    cache->module_count = MODULE_CHANGEABLE + 1;
    divide(cache, (uint32_t)size);
    return true;
}

void code_cache_destroy(struct code_cache *cache) {
    shared_file_destroy(&cache->file);
}

unsigned code_cache_add_module(struct code_cache *cache, const struct module_key *key) {
    if (cache->module_count == MAX_MODULES) return 0;
    unsigned number = cache->module_count++;
    module_of(cache, number)->key = *key;
    uint32_t place = module_index_start(&key->file);
    while (cache->header->module_index[place]) place = (place + 1) % MODULE_INDEX_SIZE;
    __atomic_store_n(&cache->header->module_index[place], (uint16_t)number, __ATOMIC_SEQ_CST);
    return number;
}

void code_cache_set_state(struct code_cache *cache, unsigned module, enum module_state state) {
    bool was_in_use = module_of(cache, module)->entries;
    STORE_RELEASE(module_of(cache, module)->state, state);
    if (state >= MODULE_RETIRED && was_in_use)
        STORE_RELEASE(cache->header->retirements, cache->header->retirements + 1);
}

/* A huge page costs each process one fault and one entry of the instruction TLB. Where the kernel
 * has none to give, small pages do. */
static void use_huge_page(struct code_cache *cache) {
    if (cache->code_at < cache->huge_end) return;
    cache->huge_end = roundup(cache->code_at + 1, IMAGE_ALIGNMENT);
    *at(cache, cache->code_at) = 0; /* the kernel wants one page to start from */
    madvise(at(cache, cache->huge_end - IMAGE_ALIGNMENT), IMAGE_ALIGNMENT, ADVICE_COLLAPSE);
}

bool code_cache_reserve(struct code_cache *cache, size_t bytes, size_t points,
                        struct unit_room *room) {
    const struct cache_header *header = cache->header;
    if (cache->code_at + bytes + UNIT_ALIGNMENT > cache->code_end ||
        cache->point_count + points > cache->max_points || header->unit_count == cache->max_units)
        return false;
    use_huge_page(cache);
    cache->reserved_bytes = bytes;
    cache->reserved_points = points;
    room->code = (uint8_t *)at(cache, cache->code_at);
    room->points = (struct point *)at(cache, header->points_at) + cache->point_count;
    return true;
}

uint32_t code_cache_add_unit(struct code_cache *cache, struct unit unit, struct unit_room used) {
    struct cache_header *header = cache->header;
    uint32_t number = header->unit_count;
    unit.position = cache->code_at;
    unit.first_point = cache->point_count;
    cache->point_count = (uint32_t)(used.points - cache_points(header));
    unit.point_count = cache->point_count - unit.first_point;
    assert((size_t)((char *)used.code - at(cache, unit.position)) <= cache->reserved_bytes);
    assert(unit.point_count > 0 && unit.point_count <= cache->reserved_points);
    ((struct unit *)at(cache, header->units_at))[number] = unit;
    cache->code_at = roundup((uint32_t)((char *)used.code - at(cache, 0)), UNIT_ALIGNMENT);
    STORE_RELEASE(header->unit_count, number + 1);
    return number;
}

/* A reader may still be in the old table, which stays as it is. */
static bool grow_table(struct code_cache *cache, struct module *module) {
    unsigned old_bits = module->entries & 0xff, bits = old_bits ? old_bits + 2 : FIRST_TABLE_BITS;
    uint64_t size = sizeof(uint64_t) << bits;
    if (cache->tables_at + size > cache->header->size) return false;
    const uint64_t *old = (const uint64_t *)at(cache, module->entries >> 8);
    uint64_t *words = (uint64_t *)at(cache, cache->tables_at);
    for (size_t i = 0; old_bits && i < (size_t)1 << old_bits; i++)
        if (old[i]) words[entry_place(words, bits, (uint32_t)(old[i] >> 32) - 1)] = old[i];
    STORE_RELEASE(module->entries, (uint64_t)cache->tables_at << 8 | bits);
    cache->tables_at += (uint32_t)size;
    return true;
}

bool code_cache_add_entry(struct code_cache *cache, unsigned number, uint32_t key, uint32_t entry) {
    struct module *module = module_of(cache, number);
    if (cache->entry_counts[number] >= (1U << (module->entries & 0xff)) / 4 * 3 &&
        !grow_table(cache, module))
        return false;
    uint64_t *words = (uint64_t *)at(cache, module->entries >> 8);
    uint64_t *word = &words[entry_place(words, module->entries & 0xff, key)];
    cache->entry_counts[number] += !*word;
    STORE_RELEASE(*word, (key + 1ULL) << 32 | entry);
    return true;
}
