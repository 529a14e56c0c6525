/* Mattson's LRU stack, in bounded memory: tells how many other lines have been used since a line
 * was last used. Each use takes the next entry of a log, and leaves a hole at the line's old one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { REUSE_UNKNOWN = INT32_MAX };

/* Entries are numbered from 1, so that 0 can end a chain. */
struct reuse_stack {
    struct reuse_entry {
        uint32_t key;
        uint32_t next; /* in the hash chain */
    } * log;
    uint32_t *chains;
    uint32_t *holes;       /* a Fenwick tree over the log */
    uint32_t depth;        /* it remembers at least so many lines; a power of two */
    uint32_t spacing_bits; /* log2 of the usual distance between neighbouring keys */
    uint32_t latest;
};

size_t reuse_stack_size(uint32_t depth);

/* The memory is zeroed. */
struct reuse_stack reuse_stack_at(void *memory, uint32_t depth, uint32_t spacing_bits);

/* Returns the number of other keys used since this one, or REUSE_UNKNOWN if it has never been used
 * or has been forgotten. */
uint32_t reuse_stack_use(struct reuse_stack *stack, uint32_t key);
