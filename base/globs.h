/* How --release and --sim-only pick programs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A glob with a slash is matched against the whole path, and any other against its last part. A
 * path that is NULL or empty matches nothing. */
bool globs_match(const char *const *globs, size_t count, const char *path);
