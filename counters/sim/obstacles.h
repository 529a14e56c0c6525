/* Recognises, at its exec stop, a program that would not run under the simulator as it does
 * natively. */
#pragma once

#include "counters/source.h"

/* Why the program must run natively, or NULL. `needed` lists the paths that the simulator will
 * open, and ends with NULL. */
const char *obstacles_find(const struct image *image, const char *const *needed);
