/* Every event that can be named on this machine. */
#pragma once

#include "base/error.h"

enum event_kind {
    EVENT_CACHE,
    EVENT_SIMULATED,
    EVENT_GENERIC,
    EVENT_SOFTWARE,
    EVENT_PRESET,
    EVENT_NATIVE,
    EVENT_TRACEPOINT,
    EVENT_KINDS,
};

/* The description may be empty. False, with the reason, if this kind can't be listed here. */
bool catalog_each(enum event_kind kind,
                  void (*visit)(void *context, const char *name, const char *description),
                  void *context, struct error *error);

/* ---- suggest.c: the nearest names to a mistyped event ---- */

/* If an item of the list (NULL for the default) is no event, makes the error's remedy name the
 * nearest ones. */
void suggest_events(const char *events, struct error *error);

/* How many letters must be added, dropped, changed or swapped, ignoring case and taking the
 * separators - _ . : as one. Both names are shorter than MAX_EVENT_NAME. */
unsigned suggest_distance(const char *a, const char *b);
