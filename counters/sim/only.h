/* --sim-only: which programs are simulated. */
#pragma once

#include "counters/source.h"

struct sim_only {
    char **globs;
    bool *matched;
    size_t count;
    char *notice; /* the source's notice of the globs that have yet to match, or NULL */
};

void sim_only_init(struct sim_only *only, const struct request *request);
void sim_only_clear(struct sim_only *only);

/* Whether to simulate the program. It also keeps among the source's notices one that names the
 * globs which have matched nothing so far, so that the notice is true whenever the run ends. */
bool sim_only_allows(struct sim_only *only, const struct image *image, struct source *source);
