/* Both models, on every code path that this CPU has, against the reference. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/sim/geometry.h"
#include "tests/unit/sim_subject.h"

TestSuite(sim_model, .timeout = 120);

enum { SLOTS = 2048 };

static unsigned short seed[3];

static uint64_t below(uint64_t limit) {
    return (nrand48(seed) * limit) >> 31;
}

static struct model_config any_config(enum model_kind kind) {
    static const unsigned ways[] = {1, 2, 3, 7, 8, 8, 9, 12, 16, 16, 20, 33, 64};
    struct model_config config = {.kind = kind, .explain = below(4) == 0};
    for (int i = 0; i < SIM_LEVELS; i++) {
        unsigned sets = below(2) ? 1U << below(8 + 2 * i) : 1 + below(200 << 2 * i);
        config.levels[i] = (struct sim_level){sets, ways[below(LENGTH(ways))]};
    }
    if (below(2)) config.levels[0].sets = 64;
    return config;
}

/* Within a span that suits one of the levels. Its regions differ only in their upper bits. */
static uint64_t any_address(const struct model_config *config) {
    const struct sim_level *level = &config->levels[below(SIM_LEVELS)];
    if (below(8) == 0) return subject_stack - 4096 - below(20000);
    if (below(8) == 0) return (1 << 28) + below(6000) * 4096;
    return (1 << 28) + below(level->sets * level->ways * 96) +
           (below(4) ? 0 : 1ULL << (32 + below(15)));
}

/* Crowds a few lines into three sets, where their order decides every miss. */
static size_t make_crowded_slots(const struct model_config *config, uint64_t *slots) {
    for (size_t i = 0; i < SLOTS; i++) {
        uint64_t page = below(4) ? below(2) : below(config->levels[0].ways + 1);
        slots[i] = make_record(
            RECORD_LOAD, (1 << 28) + page * 4096 + below(3) * 64 + (below(12) ? 0 : 60), 8, 0);
    }
    return SLOTS;
}

/* A few instructions, some of which step through memory. */
static size_t make_slots(const struct model_config *config, uint64_t *slots) {
    static const int steps[] = {0, 8, 24, -64, 64, 96, -448, 2048, 2112};
    struct instruction {
        uint64_t record;
        int step;
    } instructions[6];
    bool aligned = below(2);
    for (size_t i = 0; i < LENGTH(instructions); i++) {
        enum record_kind kind = below(12) ? below(RECORD_HINT) : RECORD_HINT;
        unsigned size = aligned ? 1 : record_sizes[below(RECORD_SIZE_CLASSES)];
        instructions[i] = (struct instruction){
            make_record(kind, (1 << 28) + below(1 << 22), size, below(TAG_SITES)) |
                (below(4) ? 0 : chained_record),
            steps[below(LENGTH(steps))]};
    }
    size_t count = below(4) ? below(SLOTS + 1) : below(40), density = 1 + below(10),
           jumps = 1 + below(30);
    for (size_t i = 0; i < count; i++) {
        struct instruction *next = &instructions[below(LENGTH(instructions))];
        slots[i] = below(10) < density ? next->record += next->step : 0;
        if (slots[i] && below(jumps) == 0)
            slots[i] = (slots[i] >> RECORD_TAG_SHIFT << RECORD_TAG_SHIFT) | any_address(config);
    }
    return count;
}

static void assert_same_counts(const struct subject *subject, const uint64_t *expected) {
    const struct sim_level *levels = subject->config.levels;
    for (int i = 0; i < SIM_COUNTS; i++)
        if (subject->tallies[0].counts[i] != expected[i])
            cr_assert_fail("count %d is %lu, not %lu, with vectors %d and %ux%u, %ux%u, %ux%u", i,
                           subject->tallies[0].counts[i], expected[i], subject->config.vectors,
                           levels[0].sets, levels[0].ways, levels[1].sets, levels[1].ways,
                           levels[2].sets, levels[2].ways);
}

static void compare_with_reference(enum model_kind kind, uint64_t *totals) {
    size_t paths = vectors_of_this_cpu() + 1;
    for (int run = 0; run < 60; run++) {
        struct model_config config = any_config(kind);
        struct reference *reference = reference_create(config, subject_stack);
        struct subject subjects[MODEL_AVX512 + 1];
        for (config.vectors = 0; config.vectors < paths; config.vectors++)
            subjects[config.vectors] = subject_create(config, subject_stack);
        uint64_t slots[SLOTS], expected[SIM_COUNTS] = {0};
        for (int batch = 0; batch < 25; batch++) {
            size_t count = (batch % 5 ? make_slots : make_crowded_slots)(&config, slots);
            reference_play(reference, slots, count, expected);
            for (size_t i = 0; i < paths; i++) {
                subject_play(&subjects[i], 0, slots, count, NULL);
                assert_same_counts(&subjects[i], expected);
            }
        }
        for (int i = 0; i < SIM_COUNTS; i++) totals[i] += expected[i];
        for (size_t i = 0; i < paths; i++) subject_destroy(&subjects[i]);
        reference_destroy(reference);
    }
}

Test(sim_model, lru_counts_equal_the_reference_over_odd_geometries_straddles_and_high_addresses) {
    uint64_t totals[SIM_COUNTS] = {0};
    compare_with_reference(MODEL_LRU, totals);
    for (int i = SIM_ACCESSES; i <= SIM_LLC_MISSES; i++)
        cr_assert_gt(totals[i], totals[i + 1] + 1000);
}

Test(sim_model, cpu_counts_equal_the_reference_over_odd_geometries_straddles_and_high_addresses) {
    uint64_t totals[SIM_COUNTS] = {0};
    compare_with_reference(MODEL_CPU, totals);
    for (int i = SIM_ACCESSES; i <= SIM_MISS_COST; i++)
        cr_assert(i == SIM_SHARING_MISSES || totals[i] > 1000, "count %d was hardly tested", i);
}

Test(sim_model, any_bits_are_safe_to_play_and_count_the_same_on_every_path) {
    static uint64_t slots[5000];
    for (int run = 0; run < 8; run++) {
        struct model_config config = any_config(run % 2 ? MODEL_CPU : MODEL_LRU);
        uint64_t expected[SIM_COUNTS];
        for (size_t i = 0; i < LENGTH(slots); i++)
            slots[i] = below(8)   ? below(1ULL << 32) << 32 ^ below(1ULL << 32)
                       : below(2) ? below(128)
                                  : ~below(128);
        for (config.vectors = 0; config.vectors <= vectors_of_this_cpu(); config.vectors++) {
            struct subject subject = subject_create(config, subject_stack);
            /* This touches more memory than the page table has room for. */
            for (size_t shift = 0; shift < 2; shift++) {
                for (size_t i = 0; i < LENGTH(slots); i++) slots[i] ^= 1ULL << 40;
                subject_play(&subject, (int)shift, slots, LENGTH(slots), NULL);
            }
            if (config.vectors == MODEL_PLAIN)
                memcpy(expected, subject.tallies[0].counts, sizeof expected);
            assert_same_counts(&subject, expected);
            cr_assert_gt(subject.tallies[1].counts[SIM_L1_MISSES], LENGTH(slots) / 2);
            subject_destroy(&subject);
        }
    }
}

/* With these three, no count depends on how the slots are split into batches. */
Test(sim_model, a_sample_falls_on_the_access_at_which_its_count_is_reached) {
    static const enum sim_count sampled[] = {SIM_L1_MISSES, SIM_L2_MISSES, SIM_PREFETCHED_LINES};
    static uint64_t slots[3 * SLOTS];
    for (int run = 0; run < 30; run++) {
        struct model_config config = any_config(MODEL_CPU);
        config.vectors = run % (vectors_of_this_cpu() + 1);
        config.levels[1] = (struct sim_level){16, 2};
        size_t count = 0;
        while (count < 2 * (size_t)SLOTS) count += make_slots(&config, slots + count);

        struct subject whole = subject_create(config, subject_stack),
                       stepwise = subject_create(config, subject_stack);
        struct model_sampler sampler = {.count = sampled[below(LENGTH(sampled))]};
        size_t slot = 0;
        for (size_t i = 0, last = below(count); i < last || (!sampler.to_go && i < count); i++) {
            subject_play(&stepwise, 0, slots + i, 1, NULL);
            if (stepwise.tallies[0].counts[sampler.count] > (uint64_t)sampler.to_go) slot = i;
            sampler.to_go = (int64_t)stepwise.tallies[0].counts[sampler.count];
        }
        int64_t to_go = sampler.to_go;
        cr_assert_gt(to_go, 0);
        subject_play(&whole, 0, slots, count, &sampler);
        cr_assert_eq(sampler.index, slot);
        cr_assert_eq(sampler.record, slots[slot]);
        cr_assert_eq(sampler.to_go, to_go - (int64_t)whole.tallies[0].counts[sampler.count]);
        subject_destroy(&whole);
        subject_destroy(&stepwise);
    }
}
