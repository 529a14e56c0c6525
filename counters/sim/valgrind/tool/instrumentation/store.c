#include "counters/sim/valgrind/tool/instrumentation/store.h"

enum { BUCKET_BITS = 19, ALIGNMENT = 8 };

/* Places are offsets from the start of the memory, and 0 ends a chain. */
struct header {
    uint64_t used; /* by entries; grows past the size once the store is full */
    uint32_t buckets[1 << BUCKET_BITS] __attribute__((aligned(64)));
};

/* The guest's bytes follow, extent by extent, and then the host's. */
struct entry {
    const uint8_t *address;
    uint32_t next;
    uint8_t extent_count, instructions;
    uint16_t host_size;
    struct extent extents[];
};

/* Neighbouring blocks get neighbouring buckets, which saves cache misses and page faults. */
static uint32_t *bucket_of(const struct store *store, const uint8_t *address) {
    struct header *header = store->memory;
    uintptr_t number = (uintptr_t)address;
    return &header->buckets[((number >> 3) + (number >> 22) * 0x9e37) % (1 << BUCKET_BITS)];
}

static bool lies_within(const uint8_t *address, struct extent extent, struct code_range code) {
    return extent.offset >= code.start - address &&
           (int64_t)extent.offset + extent.size <= code.end - address;
}

/* The entry's host code, or NULL if the guest's is no longer what it was made from. */
static const uint8_t *match(const struct entry *entry, struct code_range code) {
    const uint8_t *then = (const uint8_t *)(entry->extents + entry->extent_count);
    for (int i = 0; i < entry->extent_count; i++) {
        if (!lies_within(entry->address, entry->extents[i], code)) return NULL;
        const uint8_t *now = entry->address + entry->extents[i].offset;
        for (uint32_t at = 0; at < entry->extents[i].size; at++)
            if (*then++ != now[at]) return NULL;
    }
    return then;
}

bool store_find(const struct store *store, const uint8_t *address, struct code_range code,
                struct translation *found) {
    if (store->size < sizeof(struct header)) return false;
    uint32_t place = __atomic_load_n(bucket_of(store, address), __ATOMIC_ACQUIRE);
    for (const struct entry *entry; place; place = entry->next) {
        entry = (const void *)((const char *)store->memory + place);
        const uint8_t *host = entry->address == address ? match(entry, code) : NULL;
        if (!host) continue;
        *found = (struct translation){.address = address,
                                      .extent_count = entry->extent_count,
                                      .instructions = entry->instructions,
                                      .host_size = entry->host_size,
                                      .host = host};
        for (int i = 0; i < entry->extent_count; i++) found->extents[i] = entry->extents[i];
        return true;
    }
    return false;
}

static void fill(struct entry *entry, const struct translation *translation) {
    *entry = (struct entry){translation->address, 0, translation->extent_count,
                            translation->instructions, translation->host_size};
    uint8_t *next = (uint8_t *)(entry->extents + entry->extent_count);
    for (int i = 0; i < entry->extent_count; i++) {
        struct extent extent = entry->extents[i] = translation->extents[i];
        __builtin_memcpy(next, entry->address + extent.offset, extent.size);
        next += extent.size;
    }
    __builtin_memcpy(next, translation->host, entry->host_size);
}

bool store_add(const struct store *store, const struct translation *translation,
               struct code_range code) {
    if (store->size < sizeof(struct header)) return false;
    size_t size = sizeof(struct entry) + translation->host_size + ALIGNMENT - 1;
    for (int i = 0; i < translation->extent_count; i++) {
        if (!lies_within(translation->address, translation->extents[i], code)) return false;
        size += sizeof(struct extent) + translation->extents[i].size;
    }
    size -= size % ALIGNMENT;
    struct header *header = store->memory;
    uint64_t place = sizeof *header + __atomic_fetch_add(&header->used, size, __ATOMIC_RELAXED);
    if (place + size > store->size) return false;

    struct entry *entry = (void *)((char *)store->memory + place);
    fill(entry, translation);
    uint32_t *bucket = bucket_of(store, translation->address);
    while (!__atomic_compare_exchange_n(bucket, &entry->next, place, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return true;
}
