/* The kernel's tracepoints, as tracefs lists them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Takes SYSTEM:NAME in any letter case. The error's kind is ERROR_UNKNOWN_NAME, unless tracefs
 * can't be read. */
bool tracepoint_find(const char *name, uint64_t *id, struct error *error);

/* Tracepoints have no descriptions. False if they can't be listed. */
bool tracepoint_each(void (*visit)(void *context, const char *name, const char *description),
                     void *context, struct error *error);
