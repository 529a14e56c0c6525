#include "counters/sim/tool/store.h"

enum { BUCKET_BITS = 19, ALIGNMENT = 8 };

/* Places are offsets from the start of the memory, and 0 ends a chain. */
struct header {
    uint64_t used; /* by entries; grows past the size once the store is full */
    uint32_t buckets[1 << BUCKET_BITS] __attribute__((aligned(64)));
};

struct entry {
    uint64_t address;
    uint32_t next;
    uint16_t guest_size, host_size, instructions;
    uint8_t bytes[]; /* the guest's, then the host's */
};

/* Neighbouring blocks get neighbouring buckets, which saves cache misses and page faults. */
static uint32_t *bucket_of(const struct store *store, uint64_t address) {
    struct header *header = store->memory;
    return &header->buckets[((address >> 3) + (address >> 22) * 0x9e37) % (1 << BUCKET_BITS)];
}

static bool same_bytes(const uint8_t *one, const uint8_t *other, size_t size) {
    size_t at = 0;
    while (at < size && one[at] == other[at]) at++;
    return at == size;
}

bool store_find(const struct store *store, uint64_t address, const uint8_t *guest, size_t readable,
                struct translation *found) {
    if (store->size < sizeof(struct header)) return false;
    uint32_t place = __atomic_load_n(bucket_of(store, address), __ATOMIC_ACQUIRE);
    for (const struct entry *entry; place; place = entry->next) {
        entry = (const void *)((const char *)store->memory + place);
        if (entry->address != address || entry->guest_size > readable ||
            !same_bytes(entry->bytes, guest, entry->guest_size))
            continue;
        *found = (struct translation){
            address,           entry->bytes,     entry->bytes + entry->guest_size,
            entry->guest_size, entry->host_size, entry->instructions};
        return true;
    }
    return false;
}

bool store_add(const struct store *store, const struct translation *translation) {
    if (store->size < sizeof(struct header)) return false;
    struct header *header = store->memory;
    size_t size = sizeof(struct entry) + translation->guest_size + translation->host_size;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    uint64_t place = sizeof *header + __atomic_fetch_add(&header->used, size, __ATOMIC_RELAXED);
    if (place + size > store->size) return false;

    struct entry *entry = (void *)((char *)store->memory + place);
    uint32_t *bucket = bucket_of(store, translation->address);
    *entry =
        (struct entry){translation->address, __atomic_load_n(bucket, __ATOMIC_RELAXED),
                       translation->guest_size, translation->host_size, translation->instructions};
    __builtin_memcpy(entry->bytes, translation->guest, entry->guest_size);
    __builtin_memcpy(entry->bytes + entry->guest_size, translation->host, entry->host_size);
    while (!__atomic_compare_exchange_n(bucket, &entry->next, place, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return true;
}
