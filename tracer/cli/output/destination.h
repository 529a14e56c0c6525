/* What an output's name stands for, and so how it must be written. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

enum write_method {
    WRITE_REPLACE,   /* write a new file beside it, then rename */
    WRITE_OVERWRITE, /* a regular file that may be written but not replaced */
    WRITE_APPEND,    /* a pipe, a device, or a descriptor named through /proc */
    WRITE_STANDARD,  /* stdout or stderr */
};

struct destination {
    char *name;          /* as the user knows it */
    char *path, *folder; /* with symbolic links followed; the folder ends with a slash */
    char *full_folder;   /* absolute, or NULL */
    enum write_method method;
    FILE *standard; /* stdout or stderr, if it is one of those; else NULL */
    bool exists;
    struct stat identity; /* of the file, or of its folder if it doesn't exist */
};

/* Checks that `name` ("-" is stdout) can be written, without changing or opening it. */
struct destination *destination_create(const char *name, struct error *error);
void destination_destroy(struct destination *destination);

/* Whether writing to both would lose or garble one. */
bool destination_collides(const struct destination *a, const struct destination *b);
/* Whether it is a regular file, and so holds only what was written last. */
bool destination_is_file(const struct destination *destination);

/* Sets "cannot write NAME: REASON", and returns false. */
bool destination_error(const struct destination *destination, int code, const char *reason,
                       struct error *error);
