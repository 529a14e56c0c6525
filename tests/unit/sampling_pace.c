#include <criterion/criterion.h>

#include "counters/perf/sample_period.h"

enum { MILLISECOND_NS = 1000 * 1000, SECOND_NS = 1000 * MILLISECOND_NS };

/* The samples that a task gets if an event happens every `event_ns`. */
static uint64_t samples_in(uint64_t life_ns, uint64_t event_ns, struct pace *pace) {
    uint64_t samples = 0;
    for (uint64_t events = pace->period; events * event_ns <= life_ns; events += pace->period) {
        samples++;
        pace_review(pace, events * event_ns, events);
    }
    return samples;
}

Test(sampling_pace, a_flood_of_events_settles_near_a_thousand_samples_a_second) {
    struct pace pace = {.period = 23};
    uint64_t samples = samples_in(SECOND_NS, 100, &pace);
    cr_assert(750 < samples && samples < 1400, "%lu", samples);
}

Test(sampling_pace, a_trickle_of_events_keeps_the_first_period) {
    struct pace pace = {.period = 23};
    cr_assert_eq(samples_in(SECOND_NS, MILLISECOND_NS, &pace), 1000 / 23);
}

Test(sampling_pace, after_a_burst_one_sample_stands_for_a_small_part_of_the_events) {
    struct pace pace = {.period = 23};
    samples_in(MILLISECOND_NS, 100, &pace);
    cr_assert(23 < pace.period && pace.period < 10000 / 15, "%lu", pace.period);
}

Test(sampling_pace, a_day_takes_no_more_samples_than_two_minutes_at_the_full_rate) {
    struct pace pace = {.period = 23};
    cr_assert_lt(samples_in(UINT64_C(86400) * SECOND_NS, 100, &pace), 120 * 1000);
}

Test(sampling_pace, no_period_shares_a_factor_with_a_shorter_loop) {
    for (uint64_t event_ns = 1; event_ns < 200; event_ns += 7) {
        struct pace pace = {.period = 23};
        samples_in(100 * MILLISECOND_NS, event_ns, &pace);
        for (uint64_t loop = 2; loop < 1000; loop++) cr_assert_neq(pace.period % loop, 0);
    }
}

Test(sampling_pace, cycles_start_below_any_limit_of_the_kernel) {
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE};
    for (uint64_t limit = 1; limit <= 1000000; limit *= 10)
        cr_assert_lt(UINT64_C(6000000000) / pace_first_period(&attr, "cycles", limit), limit);
}

Test(sampling_pace, clocks_start_below_any_limit_of_the_kernel) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};
    for (uint64_t limit = 1; limit <= 1000000; limit *= 10)
        cr_assert_lt(SECOND_NS / pace_first_period(&attr, NULL, limit), limit);
}

Test(sampling_pace, rarer_events_start_with_shorter_periods) {
    struct perf_event_attr attr = {.type = PERF_TYPE_RAW};
    const char *roles[] = {"llc-misses", "l2-misses", "l1d-misses", NULL, "instructions"};
    for (int i = 0; i < 4; i++)
        cr_assert_lt(pace_first_period(&attr, roles[i], 100000),
                     pace_first_period(&attr, roles[i + 1], 100000));
}
