/* Signs that threads busy-wait, as OpenMP's and rayon's do. Such a loop rereads one cache line for
 * as long as another thread takes, so it adds instructions without adding misses. A loop that only
 * computes looks the same, so reports give this as a possibility. */
#pragma once

#include "report/figures/metrics.h"

#define SPINNING_REMEDY "make them sleep, as OMP_WAIT_POLICY=passive does for OpenMP"

/* Whether so many instructions, with so few L1d misses, could be mostly spinning. */
bool spinning_fits(double instructions, double l1d_misses);

/* Whether a simulated process has that pattern, in threads that write to each other's lines. */
bool spinning_is_likely(const struct metrics *metrics, const struct process *process);
