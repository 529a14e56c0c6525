/* Interpreters and JIT compilers name the user's functions only when they are asked to. */
#pragma once

#include "report/runs/run.h"

/* Where most of the run's sampled events are in one such runtime, or in code that it has generated
 * and not named, adds a notice of the option that would name them. */
void runtime_advice_give(struct run *run);
