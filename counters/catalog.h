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
