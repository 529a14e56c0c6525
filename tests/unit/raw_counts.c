#include <criterion/criterion.h>
#include <stdlib.h>

#include "counters/groups/raw_counts.h"

static const struct machine machine = {.core_count = 1};
static const struct reading start;
static struct layout layout;
static struct raw_counts *counts;

/* Event 0 is member 0, and event 1 is member 0 less member 1. */
static const struct resolved_event events[] = {
    {.terms = {{.attr.config = 1, .weight = 1}}, .term_count = 1},
    {.terms = {{.attr.config = 1, .weight = 1}, {.attr.config = 2, .weight = -1}}, .term_count = 2},
};

static void set_up(void) {
    layout_build(&layout, &machine, events, 2, &(event_set){3}, 1);
    counts = raw_counts_create(&layout);
}

static void tear_down(void) {
    raw_counts_destroy(counts);
}

static struct reading reading_of(size_t event) {
    struct reading readings[2];
    raw_counts_read(counts, readings);
    return readings[event];
}

static struct reading after(uint64_t raw, uint64_t enabled_ns, uint64_t running_ns) {
    raw_counts_record(counts, 0, raw, enabled_ns, running_ns);
    return reading_of(0);
}

TestSuite(raw_counts, .init = set_up, .fini = tear_down);

Test(raw_counts, events_in_one_group_share_a_term) {
    cr_assert_eq(layout.member_count, 2);
    cr_assert_eq(layout.member_of[0][0], layout.member_of[1][0]);
}

Test(raw_counts, a_count_that_always_ran_is_exact_however_large) {
    struct reading reading = after((UINT64_C(1) << 62) + 1, 5, 5);
    cr_assert_eq(reading.state, COUNT_EXACT);
    cr_assert_eq(reading.value, (UINT64_C(1) << 62) + 1);
}

Test(raw_counts, each_stretch_is_scaled_by_its_own_coverage) {
    struct reading first = after(100, 1000, 500);
    struct reading second = after(100 + 30, 2000, 500 + 100);
    struct count count = reading_since(&second, &first);
    cr_assert_eq(first.value, 200);
    cr_assert_eq(count.value, 300);
    cr_assert_eq(count.state, COUNT_ESTIMATED);
    cr_assert_float_eq(count.coverage, 0.1, 1e-6);
    cr_assert_float_eq(reading_since(&second, &start).coverage, 0.3, 1e-6);
}

Test(raw_counts, a_stretch_without_a_turn_is_not_counted_and_the_total_makes_up_for_it) {
    cr_assert_eq(after(0, 500, 0).state, COUNT_NOT_COUNTED);
    struct reading first = after(100, 1000, 500);
    struct reading second = after(100, 2000, 500);
    cr_assert_eq(reading_since(&second, &first).state, COUNT_NOT_COUNTED);
    cr_assert_eq(after(200, 3000, 1000).value, 600);
}

Test(raw_counts, a_stretch_in_which_the_task_slept_is_an_exact_zero) {
    struct reading first = after(100, 1000, 500), second = after(100, 1000, 500);
    struct count count = reading_since(&second, &first);
    cr_assert(count.state == COUNT_EXACT && count.value == 0);
}

Test(raw_counts, a_lost_member_keeps_its_last_value_for_good) {
    after(100, 10, 10);
    raw_counts_lose(counts, 0, "gone");
    struct reading reading = after(150, 20, 20);
    cr_assert(reading.state == COUNT_PARTIAL && reading.value == 100);
    cr_assert_str_eq(reading.reason, "gone");
}

Test(raw_counts, readings_never_fall) {
    unsigned seed = 1;
    uint64_t raw[2] = {0}, enabled_ns = 0, running_ns = 0, last[2] = {0};
    for (int step = 0; step < 10000; step++) {
        uint64_t ran_ns = rand_r(&seed) % 3 * (rand_r(&seed) % 1000);
        running_ns += ran_ns;
        enabled_ns += ran_ns + rand_r(&seed) % 2 * (rand_r(&seed) % 1000);
        for (size_t i = 0; i < 2; i++) {
            raw[i] += ran_ns * (rand_r(&seed) % 10);
            raw_counts_record(counts, i, raw[i], enabled_ns, running_ns);
        }
        for (size_t i = 0; i < 2; i++) {
            cr_assert_geq(reading_of(i).value, last[i]);
            last[i] = reading_of(i).value;
        }
    }
    cr_assert_gt(last[0], raw[0]);
}
