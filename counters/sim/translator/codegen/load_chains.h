/* Finds the accesses that have to wait for a chain of earlier loads, as in a walk of a list or a
 * tree. The model charges more for their misses, because those can't overlap. */
#pragma once

#include "counters/sim/translator/codegen/step.h"

/* Sets `chained` in each such step. */
void load_chains_mark(struct step *steps, int32_t count);
