/* What makes two runs unlike, or their comparison likely to mislead. */
#pragma once

#include "report/compare/compare.h"

struct warnings {
    char **items; /* not escaped */
    size_t count;
    const char *obstacle; /* the first that makes the figures unlike, and so stops any limit */
};

struct warnings warnings_of(const struct comparison *comparison);
void warnings_destroy(struct warnings *warnings);

/* Adds a warning, and returns true, if processes that vanished have most of the old total. */
bool warnings_check_vanished(struct warnings *warnings, const struct comparison *comparison,
                             const struct pair *pair);
