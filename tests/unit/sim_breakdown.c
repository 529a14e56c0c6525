/* The branch predictor, the instruction cache and the cost of work, on made-up paths. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "counters/sim/geometry.h"
#include "counters/sim/model/breakdown/predictor.h"
#include "counters/sim/model/cpu/costs.h"
#include "tests/unit/sim_subject.h"

enum { MOST_BLOCKS = 1 << 16, MOST_WORDS = 3000, SLOTS = 4, CODE = 0x400000 };

static struct block blocks[MOST_BLOCKS];
static uint64_t path[MOST_WORDS + 1];
static size_t block_count, path_length;
static struct subject subject;

static struct subject subject_with(enum model_vectors vectors) {
    struct model_config config = {
        .levels = {{64, 8}, {1024, 8}, {2048, 16}}, .vectors = vectors, .breakdown = true};
    return subject_create(config, subject_stack);
}

static void set_up(void) {
    subject = subject_with(MODEL_PLAIN);
}

static void tear_down(void) {
    subject_destroy(&subject);
}

TestSuite(sim_breakdown, .init = set_up, .fini = tear_down);

/* Adds a block of SLOTS slots, and returns its word of the path. */
static uint32_t add_block(uint32_t address, uint16_t size, enum block_kind kind) {
    struct block *block = &blocks[block_count];
    *block = (struct block){block->before, address, size, kind};
    block[1].before = block->before;
    block[1].before.slots_and_pauses += SLOTS;
    block[1].before.branches_and_chain += kind != BLOCK_FALLS_THROUGH && kind != BLOCK_STOPS;
    return (uint32_t)(block_count++ * sizeof *block) |
           (kind >= BLOCK_STOPS ? PATH_ENDS_STRETCH : 0);
}

/* The same, for 16 bytes that follow the block before. */
static uint32_t next_block(enum block_kind kind) {
    return add_block(CODE + 16 * (uint32_t)block_count, 16, kind);
}

static struct model_input input_of_path(void) {
    return (struct model_input){.path = path, .path_length = path_length, .blocks = blocks};
}

static void flush(void) {
    struct model_input input = input_of_path();
    model_play(subject.threads[0], &input, &subject.tallies[0], NULL);
    size_t kept = model_path_unplayed(&input);
    memmove(path, path + path_length - kept, kept * sizeof *path);
    path_length = kept;
}

static void run(uint32_t word) {
    path[path_length++] = word;
    if (path_length == MOST_WORDS) flush();
}

/* How much a count has grown since it was last asked for. */
static uint64_t growth(enum sim_count count) {
    static uint64_t seen[SIM_COUNTS];
    flush();
    uint64_t grown = subject.tallies[0].counts[count] - seen[count];
    seen[count] += grown;
    return grown;
}

#define ASSERT_BETWEEN(low, expression, high)                                                      \
    do {                                                                                           \
        uint64_t value = (expression);                                                             \
        cr_assert(value >= (low) && value <= (high), #expression " is %lu", (unsigned long)value); \
    } while (0)

/* ---- Branches ---- */

static uint64_t misses_of_1000_loops(int rounds) {
    uint32_t body = next_block(BLOCK_CONDITIONAL), again = next_block(BLOCK_JUMP);
    for (int i = 0; i < 1100; i++) {
        if (i == 100) growth(SIM_BRANCH_MISSES);
        for (int round = 0; round < rounds; round++) run(body);
        run(again);
    }
    return growth(SIM_BRANCH_MISSES);
}

Test(sim_breakdown, the_end_of_a_loop_is_predicted_if_the_history_reaches_back_to_its_start) {
    cr_assert_eq(misses_of_1000_loops(3), 0);
    cr_assert_eq(misses_of_1000_loops(30), 0);
    cr_assert_eq(misses_of_1000_loops(100), 1000);
}

/* Each of 20,000 rounds has so many branches, which all go the same way, chosen at random. */
static uint64_t misses_of_chance(int percent_taken, int branches) {
    uint32_t tests[2], skipped[2];
    for (int i = 0; i < branches; i++) {
        tests[i] = next_block(BLOCK_CONDITIONAL);
        skipped[i] = next_block(BLOCK_FALLS_THROUGH);
    }
    uint32_t again = next_block(BLOCK_JUMP);
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        bool taken = rand_r(&seed) % 100 < percent_taken;
        for (int i = 0; i < branches; i++) {
            run(tests[i]);
            if (!taken) run(skipped[i]);
        }
        run(again);
    }
    return growth(SIM_BRANCH_MISSES);
}

Test(sim_breakdown, a_random_branch_misses_about_as_often_as_it_goes_the_rarer_way) {
    ASSERT_BETWEEN(9500, misses_of_chance(50, 1), 10500);
    ASSERT_BETWEEN(1900, misses_of_chance(10, 1), 2700);
    ASSERT_BETWEEN(1900, misses_of_chance(90, 1), 2700);
    cr_assert_eq(growth(SIM_BRANCH_COST),
                 COST_MISPREDICTION * subject.tallies[0].counts[SIM_BRANCH_MISSES]);
}

Test(sim_breakdown, a_branch_that_repeats_the_one_before_is_predicted) {
    ASSERT_BETWEEN(9500, misses_of_chance(50, 2), 10500);
}

Test(sim_breakdown, an_indirect_jump_is_predicted_if_its_targets_repeat_in_order) {
    uint32_t dispatch = next_block(BLOCK_INDIRECT_JUMP), cases[4];
    for (int i = 0; i < 4; i++) cases[i] = next_block(BLOCK_JUMP);
    for (int i = 0; i < 10000; i++) run(dispatch), run(cases["0120313"[i % 7] - '0']);
    ASSERT_BETWEEN(1, growth(SIM_BRANCH_MISSES), 30);
    unsigned seed = 1;
    for (int i = 0; i < 10000; i++) run(dispatch), run(cases[rand_r(&seed) % 4]);
    ASSERT_BETWEEN(7200, growth(SIM_BRANCH_MISSES), 7800);
}

Test(sim_breakdown, two_branches_with_one_place_in_the_target_buffer_are_both_learnt) {
    uint32_t address = CODE + 64, rival = address + 16;
    while (predictor_key(0, 0, rival) >> 16 != predictor_key(0, 0, address) >> 16) rival++;
    uint32_t other = add_block(rival, 16, BLOCK_CONDITIONAL);
    next_block(BLOCK_JUMP);
    uint32_t one = add_block(address, 16, BLOCK_CONDITIONAL);
    for (int i = 0; i < 1000; i++) run(one), run(other);
    ASSERT_BETWEEN(2, growth(SIM_BRANCH_MISSES), 20);
}

/* Each function calls the next, and then returns. */
static uint64_t misses_of_100_descents(int depth) {
    uint32_t calls[64], returns[64];
    for (int i = 0; i < depth; i++) {
        calls[i] = next_block(BLOCK_CALL);
        returns[i] = next_block(i ? BLOCK_RETURN : BLOCK_JUMP);
    }
    uint32_t leaf = next_block(BLOCK_RETURN);
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < depth; i++) run(calls[i]);
        run(leaf);
        for (int i = depth; i-- > 0;) run(returns[i]);
    }
    return growth(SIM_BRANCH_MISSES);
}

Test(sim_breakdown, the_last_32_returns_are_predicted) {
    cr_assert_eq(misses_of_100_descents(32), 0);
    cr_assert_eq(misses_of_100_descents(40), 100 * 8);
}

/* ---- Fetching ---- */

/* Jumps round a ring of blocks, `distance` bytes apart, ten times after it has become warm. */
static void go_round(uint32_t count, uint32_t distance, uint16_t size) {
    uint32_t first = add_block(CODE, size, BLOCK_JUMP);
    for (uint32_t i = 1; i < count; i++) add_block(CODE + i * distance, size, BLOCK_JUMP);
    for (int round = -2; round < 10; round++) {
        for (int event = 0; round == 0 && event < SIM_COUNTS; event++) growth(event);
        for (uint32_t i = 0; i < count; i++) run(first + i * (uint32_t)sizeof(struct block));
    }
}

Test(sim_breakdown, code_of_32_kib_fits_l1) {
    go_round(512, SIM_LINE, SIM_LINE);
    cr_assert_eq(growth(SIM_L1I_ACCESSES), 5120);
    cr_assert_eq(growth(SIM_L1I_MISSES), 0);
    cr_assert_eq(growth(SIM_CODE_COST), 0);
}

Test(sim_breakdown, lines_that_a_predicted_jump_leads_to_overlap_and_those_that_follow_stream) {
    go_round(32, 32 * SIM_LINE, 32 * SIM_LINE);
    cr_assert_eq(growth(SIM_L1I_MISSES), 10240);
    cr_assert_eq(growth(SIM_CODE_COST), 320 * (LATENCY_L2 / 2 + 31 * TRANSFER_L2));
}

Test(sim_breakdown, a_line_after_a_jump_that_only_the_decoder_finds_waits_for_the_whole_latency) {
    run(add_block(CODE + 64, 16, BLOCK_JUMP));
    growth(SIM_CODE_COST);
    run(add_block(CODE + 1024, 16, BLOCK_JUMP));
    cr_assert_eq(growth(SIM_CODE_COST), LATENCY_LLC + COST_UNKNOWN_BRANCH);
}

Test(sim_breakdown, code_beyond_l2_comes_from_the_llc) {
    go_round(256, 4096, 4096);
    cr_assert_eq(growth(SIM_ITLB_MISSES), 0);
    cr_assert_eq(growth(SIM_CODE_COST),
                 2560 * (LATENCY_LLC / 2 + 63 * TRANSFER_LLC + LATENCY_SECOND_TLB));
}

Test(sim_breakdown, code_in_more_pages_than_the_tlb_has_entries_walks_the_page_table) {
    go_round(4096, 4096, 16);
    cr_assert_eq(growth(SIM_ITLB_MISSES), 40960);
}

/* ---- Work ---- */

Test(sim_breakdown, a_stretch_takes_whole_cycles_to_issue_or_else_its_chain) {
    uint32_t wide = next_block(BLOCK_JUMP);
    blocks[1].before.slots_and_pauses += 5 + SUM_OF_PAUSES;
    uint32_t chained = next_block(BLOCK_JUMP);
    blocks[2].before.branches_and_chain += 17 * SUM_OF_CHAIN;
    run(wide);
    cr_assert_eq(growth(SIM_WORK_COST), 3);
    run(chained);
    cr_assert_eq(growth(SIM_WORK_COST), 17);
    run(PATH_CYCLES | 1000 << PATH_CYCLES_SHIFT);
    cr_assert_eq(growth(SIM_WORK_COST), 1000);
    cr_assert_eq(growth(SIM_PAUSES), 1);
    cr_assert_eq(growth(SIM_BRANCHES), 2);
}

/* ---- All together ---- */

static void make_random_path(const uint32_t *words, size_t count, unsigned *seed) {
    size_t at = 0;
    path_length = (size_t)rand_r(seed) % MOST_WORDS;
    for (size_t i = 0; i < path_length; i++) {
        bool goes_on = !(words[at] & PATH_ENDS_STRETCH) && rand_r(seed) % 8;
        at = goes_on ? at + 1 : rand_r(seed) % 16 ? (at * 7 + 1) % count : rand_r(seed) % count;
        path[i] = (rand_r(seed) % 300 ? words[at] : PATH_CYCLES | 80) | (uint64_t)i
                                                                            << PATH_TIME_SHIFT;
    }
}

Test(sim_breakdown, the_counts_are_the_same_in_vectors_and_with_cuts) {
    enum { COUNT = 2000, CUTS = 50 };
    static uint32_t words[COUNT];
    unsigned seed = 22;
    for (uint32_t i = 0, address = CODE; i < COUNT; address += blocks[i++].size)
        words[i] = add_block(address, 1 + rand_r(&seed) % (i % 50 ? 100 : 3000),
                             i + 1 == COUNT      ? BLOCK_JUMP
                             : rand_r(&seed) % 2 ? BLOCK_CONDITIONAL
                                                 : rand_r(&seed) % (BLOCK_INDIRECT_CALL + 1));
    struct subject cut = subject_with(MODEL_PLAIN), wide = subject_with(vectors_of_this_cpu());
    for (int round = 0; round < 100; round++) {
        make_random_path(words, COUNT, &seed);
        struct model_input input = input_of_path();
        model_play(subject.threads[0], &input, &subject.tallies[0], NULL);
        model_play(wide.threads[0], &input, &wide.tallies[0], NULL);

        struct model_cut cuts[CUTS] = {0};
        for (size_t i = 0; i < CUTS; i++)
            cuts[i].counts[SIM_INSTRUCTIONS] = (uint32_t)((i + 1) * path_length / CUTS);
        input.cuts = cuts;
        input.cut_count = CUTS;
        struct model_tally before = cut.tallies[0];
        model_play(cut.threads[0], &input, &cut.tallies[0], NULL);
        for (int count = SIM_WORK_COST; count < SIM_COUNTS; count++)
            cr_assert_eq(cuts[CUTS - 1].counts[count],
                         cut.tallies[0].counts[count] - before.counts[count]);
    }
    cr_assert_gt(subject.tallies[0].counts[SIM_L1I_MISSES], 10000);
    cr_assert_arr_eq(wide.tallies[0].counts, subject.tallies[0].counts,
                     sizeof wide.tallies[0].counts);
    cr_assert_arr_eq(cut.tallies[0].counts, subject.tallies[0].counts,
                     sizeof cut.tallies[0].counts);
    subject_destroy(&cut);
    subject_destroy(&wide);
}
