/* Which options go together. What a source can do is the counters' business, not this file's. */
#pragma once

#include "base/error.h"
#include "tracer/cli/options.h"

/* The option that selects each mode. */
extern const char *const mode_names[];

/* `given` holds the long names of the options that were typed. */
bool options_check(const struct options *options, const struct texts *given, struct error *error);
