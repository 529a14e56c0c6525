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
