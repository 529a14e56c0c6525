#include <criterion/criterion.h>

#include "base/memory.h"
#include "tracer/stacks/data/evidence.h"

enum { FROM_MEMORY = ACCESS_MISSED_L1 | ACCESS_MISSED_L2 };

static const struct sample_access hit = {.cost = 4};
static const struct sample_access chase = {
    .evidence = FROM_MEMORY | ACCESS_DEPENDENT, .cost = 300, .line_bytes_used = 16};

static void add(struct evidence *evidence, struct sample_access access, int samples, int weight) {
    while (samples--) evidence_add(evidence, &access, weight, WEIGHT_CYCLES);
}

Test(data_causes, each_kind_of_access_gets_its_cause) {
    static const struct {
        enum cause_kind cause;
        uint32_t evidence;
        int stride, used, tlb_cost;
    } cases[] = {
        {CAUSE_UNCLEAR, 0, 4096, 8, 0},
        {CAUSE_UNCLEAR, FROM_MEMORY | ACCESS_PREFETCHED, 8, 64, 0},
        {CAUSE_UNCLEAR, FROM_MEMORY | ACCESS_PREFETCHED, 256, 64, 0},
        {CAUSE_UNCLEAR, FROM_MEMORY | ACCESS_PREFETCHED, 256, 0, 0},
        {CAUSE_UNCLEAR, FROM_MEMORY | ACCESS_PREFETCHED | ACCESS_DEPENDENT, 64, 64, 0},
        {CAUSE_UNCLEAR, FROM_MEMORY | ACCESS_TRUE_SHARING, 0, 8, 0},
        {CAUSE_UNCLEAR, ACCESS_MISSED_L1, 0, 64, 0},
        {CAUSE_POINTER_CHASING, FROM_MEMORY | ACCESS_DEPENDENT | ACCESS_MISSED_TLB, 0, 16, 20},
        {CAUSE_SCATTERED, FROM_MEMORY, 0, 8, 0},
        {CAUSE_WIDE_STRIDE, FROM_MEMORY | ACCESS_MISSED_TLB, -24576, 8, 80},
        {CAUSE_WIDE_STRIDE, FROM_MEMORY | ACCESS_SET_CONFLICT, 24576, 8, 0},
        {CAUSE_SPARSE_LINES, FROM_MEMORY | ACCESS_PREFETCHED, 64, 8, 0},
        {CAUSE_SET_CONFLICTS, ACCESS_MISSED_L1 | ACCESS_SET_CONFLICT, 4096, 8, 0},
        {CAUSE_FALSE_SHARING, FROM_MEMORY | ACCESS_FALSE_SHARING | ACCESS_STORE, 0, 8, 0},
        {CAUSE_TLB_MISSES, ACCESS_MISSED_L1 | ACCESS_MISSED_TLB, 0, 8, 80},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct evidence evidence = {0};
        struct sample_access access = {.evidence = cases[i].evidence,
                                       .stride = cases[i].stride,
                                       .line_bytes_used = cases[i].used,
                                       .cost = 100,
                                       .tlb_cost = cases[i].tlb_cost};
        add(&evidence, access, 100, 1000);
        struct cause cause = evidence_cause(&evidence);
        cr_expect_eq(cause.kind, cases[i].cause, "case %zu got cause %d", i, cause.kind);
        cr_expect_eq(cause.stride_bytes, cause.kind == CAUSE_WIDE_STRIDE ? 24576 : 0);
    }
}

Test(data_causes, misses_without_a_cost_are_not_called_scattered) {
    struct evidence evidence = {0};
    add(&evidence, (struct sample_access){.evidence = FROM_MEMORY}, 100, 1);
    cr_assert_eq(evidence_cause(&evidence).kind, CAUSE_UNCLEAR);
}

Test(data_causes, the_share_goes_by_weight_and_survives_merging) {
    struct evidence chases = {0}, all = {0};
    add(&chases, chase, 100, 900);
    add(&all, hit, 100, 100);
    evidence_merge(&all, &chases);
    cr_assert_eq(evidence_cause(&all).kind, CAUSE_POINTER_CHASING);
    cr_assert_float_eq(evidence_cause(&all).share, 0.9, 1e-9);
    cr_assert_eq(all.samples, 200);
}

static enum cause_kind cause_of_mixture(int chases, int chase_weight, int hits) {
    struct evidence evidence = {0};
    add(&evidence, chase, chases, chase_weight);
    add(&evidence, hit, hits, 1);
    return evidence_cause(&evidence).kind;
}

/* 60% has a standard error of 7 points among 50 samples, and of 1.5 among 1,000. */
Test(data_causes, nothing_is_named_that_sampling_noise_could_explain) {
    cr_assert_eq(cause_of_mixture(0, 1, 0), CAUSE_UNCLEAR);
    cr_assert_eq(cause_of_mixture(19, 1, 0), CAUSE_UNCLEAR);
    cr_assert_eq(cause_of_mixture(20, 1, 0), CAUSE_POINTER_CHASING);
    cr_assert_eq(cause_of_mixture(30, 1, 20), CAUSE_UNCLEAR);
    cr_assert_eq(cause_of_mixture(600, 1, 400), CAUSE_POINTER_CHASING);
    cr_assert_eq(cause_of_mixture(2, 100000, 1000), CAUSE_UNCLEAR);
}

Test(data_causes, a_stride_is_named_only_if_most_of_the_cost_has_that_one) {
    struct evidence evidence = {0};
    struct sample_access access = {.evidence = FROM_MEMORY, .line_bytes_used = 8};
    for (access.stride = 128; access.stride < 228; access.stride++) add(&evidence, access, 1, 1);
    cr_assert_eq(evidence_cause(&evidence).kind, CAUSE_SPARSE_LINES);
    add(&evidence, access, 300, 1);
    cr_assert_eq(evidence_cause(&evidence).stride_bytes, 228);
    cr_assert_float_eq(evidence_cause(&evidence).share, 0.75, 1e-9);
}

/* As many lines of each kind, of which the costly kind draws ten times the samples. */
Test(data_causes, each_fetched_line_counts_once_in_the_line_use) {
    struct evidence evidence = {0};
    add(&evidence, hit, 100, 1000);
    cr_assert_eq(evidence_line_use(&evidence), NOT_MEASURED);
    add(&evidence, (struct sample_access){.cost = 300, .line_bytes_used = 16}, 100, 1000);
    add(&evidence, (struct sample_access){.cost = 30, .line_bytes_used = 64}, 10, 1000);
    cr_assert_float_eq(evidence_line_use(&evidence), 40.0 / 64, 1e-9);
}
