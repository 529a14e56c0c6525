/* uthash, made to run out of memory as base/memory.h does. By itself it exits 255 without a word.
 */
#pragma once

#include <stdlib.h>

#include "base/memory.h"

#define uthash_malloc(size) xrealloc(NULL, (size), 1)
#include <uthash.h>

/* Empties a table whose handle is called hh, and frees each of its items. */
#define HASH_FREE_ALL(table)                                                                       \
    do {                                                                                           \
        __typeof__(table) freed_item = (table), next_item;                                         \
        HASH_CLEAR(hh, table);                                                                     \
        for (; freed_item; freed_item = next_item) {                                               \
            next_item = freed_item->hh.next;                                                       \
            free(freed_item);                                                                      \
        }                                                                                          \
    } while (0)
