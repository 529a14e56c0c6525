/* A process's functions by counting, where the simulator has done that. */
#pragma once

#include "report/figures/profile.h"

/* The entry of a process's `functions` that sums those which are too slight to be kept. */
#define OTHER_FUNCTIONS "[other functions]"
