/* The self-check of --doctor: counts a workload with known answers, and prints how they compare. */
#pragma once

#include "counters/source.h"

/* False if it could not run, or if a count disagrees. */
bool doctor_check(struct source *source);
