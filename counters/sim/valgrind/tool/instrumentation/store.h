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

enum { STORE_EXTENTS = 3 };

/* A piece of the guest's code, by its distance from the block's address. */
struct extent {
    int32_t offset;
    uint32_t size;
};

struct translation {
    const uint8_t *address; /* of the guest's code */
    struct extent extents[STORE_EXTENTS];
    uint8_t extent_count, instructions;
    uint16_t host_size;
    const uint8_t *host;
};

/* The guest's code around a block, from `start` to `end`. Nothing else is looked at. */
struct code_range {
    const uint8_t *start, *end;
};

/* Finds a translation that was made at `address` from the same bytes as are there now. */
bool store_find(const struct store *store, const uint8_t *address, struct code_range code,
                struct translation *found);

/* False if the store is full, or the block reaches beyond `code`. */
bool store_add(const struct store *store, const struct translation *translation,
               struct code_range code);
