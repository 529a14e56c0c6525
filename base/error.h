/* An error is a value: what went wrong and why, and the way out. */
#pragma once

#include <stdbool.h>

/* What a caller may act on. `code` is for the library's users, and for what a system call said. */
enum error_kind {
    ERROR_OTHER,
    ERROR_UNKNOWN_NAME,  /* the user named something that does not exist, such as an event */
    ERROR_BAD_REQUEST,   /* what the user asked for is malformed, or impossible on any machine */
    ERROR_UNSUPPORTED,   /* this machine or this build lacks what is needed */
    ERROR_FORBIDDEN,     /* a permission, a setting or a sandbox stands in the way */
    ERROR_NO_PMU,        /* the kernel offers no hardware counters at all */
    ERROR_COUNTERS_BUSY, /* another program has exclusive use of them */
    ERROR_DEAD_COUNTER,  /* an event opens, and always reads 0 */
    ERROR_CANNOT_TRACE,  /* ptrace is refused, so no source would help */
};

struct error {
    enum error_kind kind;
    int code;         /* an errno value, or 0 where none applies */
    char cause[512];  /* one line, lower case, no full stop */
    char remedy[512]; /* the same, or empty */
};

/* Sets the code and cause, makes the kind ERROR_OTHER and clears the remedy. Returns false, for
 * `return error_set(...)`. */
bool error_set(struct error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Gives an error that is already set its kind. Returns false. */
bool error_classify(struct error *error, enum error_kind kind);

/* Adds the way out to an error that is already set. Returns false. */
bool error_remedy(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
