/* What, other than the program's own code, can explain a figure that went over its limit. */
#pragma once

#include "report/compare/change.h"

/* Sentences that name each cause and its remedy, for the caller to free; NULL if none fits. */
char *likely_cause_of(const struct comparison *comparison, const struct change *change);
