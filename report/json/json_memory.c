/* When malloc fails, Jansson's parser reports a syntax error, and its builders leave the value out.
 * Either would be a wrong answer, so Jansson allocates as the rest of papitree does. */
#include <jansson.h>
#include <stdlib.h>

#include "base/memory.h"

static void *allocate(size_t size) {
    return xrealloc(NULL, size, 1);
}

__attribute__((constructor)) static void set_allocator(void) {
    json_set_alloc_funcs(allocate, free);
}
