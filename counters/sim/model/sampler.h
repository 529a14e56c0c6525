/* Finds and describes the access that a sample falls on. */
#pragma once

#include "counters/sim/model/model.h"

/* For a batch that has been played, and has made the count grow by `to_go` or more. */
void sampler_pick(const struct model_thread *thread, size_t first, struct model_sampler *sampler);
