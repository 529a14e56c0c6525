/* Translated blocks, in memory that many processes use at once. No lock is taken, and an entry can
 * be found only once it is whole, so a writer may be killed at any point. It needs neither libc
 * nor Valgrind. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The memory starts as zeroes, is aligned to a page, and is smaller than 4 GiB. */
struct store {
    void *memory;
    size_t size;
};

struct translation {
    uint64_t address; /* of the guest's code */
    const uint8_t *guest, *host;
    uint16_t guest_size, host_size, instructions;
};

/* Finds a translation that was made at `address` from bytes that `guest` starts with. No more than
 * `readable` of those are looked at. */
bool store_find(const struct store *store, uint64_t address, const uint8_t *guest, size_t readable,
                struct translation *found);

/* False if the store is full. */
bool store_add(const struct store *store, const struct translation *translation);
