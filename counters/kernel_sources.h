/* Makes a plan for a request, and hands it to one of the two sources that count through the kernel.
 * Unlike perf_probe, these know PAPI's presets, and suggest names for a mistyped event. */
#pragma once

#include "counters/source.h"

struct source *probe_papi(const struct request *request, struct error *error);
struct source *probe_perf(const struct request *request, struct error *error);

/* PAPI if it can carry out the plan, and otherwise perf. */
struct source *probe_papi_or_perf(const struct request *request, struct error *error);
