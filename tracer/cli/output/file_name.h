/* The names of output files: %h, %p, %r, %n and %% stand for host, pid, rank, repeat and %. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* The name for one repeat, which the caller frees; or NULL on failure. */
char *file_name_expand(const char *pattern, size_t repeat, struct error *error);

bool file_name_has_repeat(const char *pattern);
