/* Decides how much the sampled count grows between two samples of --stacks. The gap starts small,
 * so that a short process has samples too, and grows with the count. It is pseudo-random, so as not
 * to lock onto a loop, but the same in every run. */
#pragma once

#include "counters/sim/model/model.h"

struct sample_clock {
    struct model_sampler sampler; /* for model_play */
    uint64_t gap;                 /* the one that is under way */
    uint64_t all_gaps;            /* their sum, with that one */
    uint64_t random;
};

/* For a task whose counts start from 0. A forked child continues its parent's random series. */
void sample_clock_start(struct sample_clock *clock, enum sim_count count);

uint64_t sample_clock_mean_gap(const struct sample_clock *clock);

/* Whether model_play has put a sample in `sampler`. */
static inline bool sample_clock_is_due(const struct sample_clock *clock) {
    return clock->sampler.to_go <= 0;
}

/* Starts the next gap, and returns the sample's weight. One batch can outrun several gaps, and its
 * sample then stands for them all. */
uint64_t sample_clock_take(struct sample_clock *clock);
