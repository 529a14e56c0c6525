/* Finds the accesses of a block that the model need not see, because leaving them out changes
 * neither the number of misses nor what the caches hold. L1 must have at least two sets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The bytes from `start` to `end`, relative to an address that is unknown until the block runs. */
struct span {
    uint32_t base; /* 0 stands for address 0, and N for the value of temporary N - 1 */
    int64_t start, end;
};

struct block_access {
    struct span span;
    bool guarded;      /* it may not happen */
    bool exit_follows; /* the block may be left between this access and the next */
    bool elided;       /* the result */
};

void elision_mark(struct block_access *accesses, size_t count);
