/* One place to write to. A regular file is replaced only once its successor is complete; a pipe,
 * a device or one of papitree's own streams is written as it is. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct destination;

/* Checks that `name` ("-" is stdout) can be written, without changing or opening it. */
struct destination *destination_create(const char *name, struct error *error);
/* Discards whatever was not committed. */
void destination_destroy(struct destination *destination);

/* Whether writing to both would lose or garble one. */
bool destination_collides(const struct destination *a, const struct destination *b);
/* Whether it is a regular file, and so holds only what was written last. */
bool destination_is_file(const struct destination *destination);
/* stdout or stderr, if it is one of those; else NULL. */
FILE *destination_standard_stream(const struct destination *destination);

/* The stream, which is the same at every call. NULL on failure. */
FILE *destination_open(struct destination *destination, struct error *error);
/* Flushes, and gives a new file its name. The stream stays open for more. */
bool destination_commit(struct destination *destination, struct error *error);
