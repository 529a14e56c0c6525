/* Recognises, at its exec stop, a program that no engine may simulate, and one that must not share
 * the simulator's memory with papitree's other descendants. */
#pragma once

#include "base/credentials.h"
#include "counters/source.h"

/* Why the program must run natively, or NULL, in which case it fills `theirs`. */
const char *obstacles_find(const struct image *image, const struct credentials *ours,
                           struct credentials *theirs);

/* For an engine that has one shared memory for the whole run: why a program with these credentials
 * must run natively, or NULL. */
const char *obstacles_to_sharing(const struct credentials *ours, const struct credentials *theirs);
