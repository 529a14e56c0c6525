/* A command line: arbitrary bytes, split at NULs. */
#pragma once

#include <stddef.h>

struct args {
    size_t count;
    size_t size; /* of `text`, with the NUL that ends each argument */
    char text[];
};

/* for (const char *arg = args_first(args); arg; arg = args_next(args, arg)) */
const char *args_first(const struct args *args);
const char *args_next(const struct args *args, const char *arg);
