#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_OUT_OF_MEMORY = 125 };

void out_of_memory(void) {
    fputs("papitree: out of memory\n", stderr);
    _exit(EXIT_OUT_OF_MEMORY);
}

static void *checked(void *block) {
    if (!block) out_of_memory();
    return block;
}

void *xcalloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t count, size_t size) {
    return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text) {
    return checked(strdup(text));
}

char *xasprintf(const char *format, ...) {
    va_list arguments;
    char *text = NULL;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *xgrow(void *items, size_t count, size_t size) {
    if ((count & (count - 1)) == 0) items = xrealloc(items, 2 * count, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
