/* A line of progress during a long simulated run. */
#pragma once

#include <stdbool.h>

#include "report/runs/run.h"

/* Whether stderr is a terminal that can show it. */
bool progress_possible(void);
void progress_show(const struct run *run);
