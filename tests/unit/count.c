#include <criterion/criterion.h>

#include "base/count.h"

static const struct count exact = {.value = 300, .state = COUNT_EXACT};
static const struct count estimated = {.value = 100, .coverage = 0.2F, .state = COUNT_ESTIMATED};
static const struct count missing = {.reason = "no descriptors", .state = COUNT_NOT_COUNTED};

static struct count sum(struct count a, struct count b) {
    count_add(&a, b);
    return a;
}

Test(count, known_plus_not_counted_is_partial_in_either_order) {
    struct count both[] = {sum(exact, missing), sum(missing, exact)};
    for (int i = 0; i < 2; i++) {
        cr_assert(both[i].state == COUNT_PARTIAL && both[i].value == 300);
        cr_assert_str_eq(both[i].reason, "no descriptors");
    }
}

Test(count, nothing_counted_never_becomes_a_zero) {
    cr_assert_not(count_known(sum(missing, missing)));
    cr_assert_not(count_known(sum((struct count){0}, missing)));
    cr_assert_not(count_known(sum((struct count){0}, (struct count){0})));
}

Test(count, the_coverage_of_a_sum_is_the_part_that_was_observed) {
    struct count total = sum(exact, estimated);
    cr_assert(total.state == COUNT_ESTIMATED && total.value == 400);
    cr_assert_float_eq(total.coverage, (300 + 20) / 400.0, 1e-6);
}
