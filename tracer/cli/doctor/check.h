/* The self-check of --doctor: prints what each source counts for kernels with known answers. */
#pragma once

#include "counters/source.h"

/* Checks `chosen`, the source that the request gets. Where auto chose it, also checks every source
 * that can use the PMU. False if a figure is wrong, an event is dead, or a kernel could not run. */
bool doctor_check(const struct request *request, const struct source *chosen);
