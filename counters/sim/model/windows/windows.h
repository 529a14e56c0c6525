/* --fast: plays a task's accesses only in windows, and estimates the counts of the gaps between
 * them. A window first warms the caches, and is then measured. The rates found there stand for the
 * gaps and warm-ups on either side.
 *
 * Time is measured in work, which is instructions plus accesses, so it doesn't depend on the load.
 */
#pragma once

#include "counters/sim/model/windows/estimates.h"

enum window_stage { WINDOW_MEASURES, WINDOW_GAP, WINDOW_WARMS };

/* One task's. It starts as zeroes. */
struct windows {
    enum window_stage stage;
    uint64_t age;       /* the work since the task's start, or since windows_restart */
    uint64_t stage_age; /* and in this stage */
    uint64_t gap, warm_up, measurement; /* the lengths of the latest; 0 until the first gap */
    bool confirms;                      /* this window repeats one that was set aside */
    bool has_had_company;               /* its process has had another thread */
    uint64_t cold_work; /* how much more is to be measured without having had a warm-up */
    uint64_t random;
    struct estimates estimates;
};

/* How much more work the model wants skipped. */
static inline uint64_t windows_gap_left(const struct windows *windows) {
    return windows->stage == WINDOW_GAP ? windows->gap - windows->stage_age : 0;
}

/* In place of model_play. In a gap the input must be a skipped one, and it may be at any time. */
void windows_play(struct windows *windows, struct model_thread *thread,
                  const struct model_input *input, struct model_tally *tally,
                  struct model_sampler *sampler);

/* What follows has nothing to do with what was measured, and is played as a new task would be. */
void windows_restart(struct windows *windows);
