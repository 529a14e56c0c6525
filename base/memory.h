/* Allocation that ends papitree when memory runs out. Code that is part of libpapitree, which must
 * never end its host, uses malloc instead. */
#pragma once

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Says so, and exits with 125, the status of papitree's own failures. */
_Noreturn void out_of_memory(void);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes room for item number `count` in an array that has only ever been sized by this function,
 * and zeroes that item. The capacity is the next power of two, so it needs no field of its own. */
void *xgrow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed item to such an array and gives its address. */
#define APPEND(items, count)                                                                       \
    ((items) = xgrow((items), (count), sizeof *(items)), &(items)[(count)++])
