/* The sources that --source can name, and whether one of them can serve a request. */
#pragma once

#include "counters/source.h"

struct source_type {
    const char *name;
    struct source *(*probe)(const struct request *, struct error *);
    const char *limit; /* why it lacks the other abilities */
    unsigned abilities;
    bool takes_sim_options;
    bool uses_pmu;
};

extern const struct source_type source_types[];
extern const size_t source_type_count;

/* Makes the source of this name, in any letter case, or says why it can't serve the request. */
struct source *source_probe(const char *name, const struct request *request, struct error *error);

bool request_has_sim_options(const struct request *request);

/* ---- kernel_sources.c ---- */

/* Each makes a plan for the request, and hands it to a source that counts through the kernel.
 * Unlike perf_probe, these know PAPI's presets, and suggest names for a mistyped event. */
struct source *probe_papi(const struct request *request, struct error *error);
struct source *probe_perf(const struct request *request, struct error *error);

/* PAPI if it can carry out the plan, and otherwise perf. */
struct source *probe_papi_or_perf(const struct request *request, struct error *error);

/* ---- none.c: no events, so that only the tree, time and memory are recorded ---- */

enum { NONE_ABILITIES = CAN_JOIN_RUNNING | CAN_COUNT_SUBTREES | CAN_READ_DEAD };

struct source *none_create(void);

/* The same, unless the request names events. */
struct source *none_probe(const struct request *request, struct error *error);
