/* The model in AVX2, for lines that have no upper half. */
#pragma once

#include "counters/sim/valgrind/tool/model.h"

/* False if this CPU can't run it. */
bool model_vectors_init(struct model *model);

/* Like model_run. If a line has an upper half, it only readies the model for the plain code, and
 * returns false. */
bool model_vectors_run(struct model *model, const uint64_t *records, size_t count,
                       uint64_t *misses);
