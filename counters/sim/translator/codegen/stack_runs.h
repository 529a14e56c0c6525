/* A function's prologue and epilogue are runs of pushes or pops, with no other access in between.
 * Up to eight of those touch two lines at most: the first one's and the last one's. The others are
 * sure to hit and to change no cache, so they need only be counted. */
#pragma once

#include "counters/sim/translator/codegen/step.h"

/* Sets `sure_hit`, in MAX_UNIT_HITS steps at most. Jumps and entries must be known. */
void stack_runs_mark(struct step *steps, int32_t count);
