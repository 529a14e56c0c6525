#include "counters/sim/channel/task/sample_clock.h"

/* The mean gap is the count so far / GAP_GROWTH, within these bounds. They are in misses, and
 * CYCLES_PER_MISS times as large for a cost. */
enum { LEAST_MEAN_GAP = 128, MOST_MEAN_GAP = 8192, GAP_GROWTH = 128, CYCLES_PER_MISS = 64 };

uint64_t sample_clock_mean_gap(const struct sample_clock *clock) {
    uint64_t scale = sim_count_traits[clock->sampler.count] & SIM_IN_CYCLES ? CYCLES_PER_MISS : 1;
    uint64_t so_far = clock->all_gaps - (uint64_t)clock->sampler.to_go;
    uint64_t mean = so_far / GAP_GROWTH / scale;
    if (mean < LEAST_MEAN_GAP) mean = LEAST_MEAN_GAP;
    if (mean > MOST_MEAN_GAP) mean = MOST_MEAN_GAP;
    return scale * mean;
}

/* From half the mean to one and a half times it, by a linear congruential generator. */
static void start_gap(struct sample_clock *clock) {
    uint64_t mean = sample_clock_mean_gap(clock);
    clock->random = clock->random * 6364136223846793005 + 1442695040888963407;
    clock->gap = mean / 2 + (clock->random >> 33) % (mean + 1);
    clock->all_gaps += clock->gap;
    clock->sampler.to_go += (int64_t)clock->gap;
}

void sample_clock_start(struct sample_clock *clock, enum sim_count count) {
    *clock = (struct sample_clock){.sampler.count = count, .random = clock->random};
    start_gap(clock);
}

uint64_t sample_clock_take(struct sample_clock *clock) {
    uint64_t weight = 0;
    while (sample_clock_is_due(clock)) {
        weight += clock->gap;
        start_gap(clock);
    }
    return weight;
}
