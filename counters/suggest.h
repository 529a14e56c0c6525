/* The nearest names to a mistyped event. */
#pragma once

#include "base/error.h"

/* If an item of the list (NULL for the default) is no event, makes the error's remedy name the
 * nearest ones. */
void suggest_events(const char *events, struct error *error);

/* How many letters must be added, dropped, changed or swapped, ignoring case and taking the
 * separators - _ . : as one. Both names are shorter than MAX_EVENT_NAME. */
unsigned suggest_distance(const char *a, const char *b);
