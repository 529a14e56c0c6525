/* Says how far the data counts had got at each struct model_cut. */
#pragma once

#include "counters/sim/model/state.h"

struct cutter {
    struct model_cut *next, *end; /* those that are still to be filled in */
    uint64_t start[SIM_CYCLES];   /* the tally when model_play began */
    uint32_t growth[SIM_CYCLES];  /* since then, up to the present batch */
};

void cuts_begin(struct cutter *cutter, const struct model_input *input, const uint64_t *counts);

/* For a batch that has been played and added to `counts`. `first` is its first record's index. */
void cuts_fill(struct cutter *cutter, struct model_thread *thread, size_t first,
               const uint64_t *counts);

/* Fills in the cuts that follow the last record. */
void cuts_finish(struct cutter *cutter, const struct model_thread *thread);
