/* Recognises, at its exec stop, a program that would not run under Valgrind as it does natively. */
#pragma once

#include "counters/source.h"

/* Why the program must run natively, or NULL. `needed` lists the paths that the tool will open, and
 * ends with NULL. */
const char *valgrind_obstacle(const struct image *image, const char *const *needed);
