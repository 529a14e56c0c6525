/* Recognises, at its exec stop, a program that no engine may simulate. */
#pragma once

#include "counters/source.h"

/* Why the program must run natively, or NULL. */
const char *obstacles_find(const struct image *image);
