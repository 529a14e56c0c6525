/* An error is a value: what went wrong and why, and the way out. */
#pragma once

#include <stdbool.h>

struct error {
    int code;         /* an errno value, or 0 where none applies */
    char cause[512];  /* one line, lower case, no full stop */
    char remedy[512]; /* the same, or empty */
};

/* Sets the code and cause and clears the remedy. Returns false, for `return error_set(...)`. */
bool error_set(struct error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds the way out to an error that is already set. Returns false. */
bool error_remedy(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
