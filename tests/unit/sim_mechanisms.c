/* Each mechanism of the cpu model, on a pattern whose counts follow from docs/model.md. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "counters/sim/geometry.h"
#include "tests/unit/sim_subject.h"

static const uint64_t KIB = 1 << 10, MIB = 1 << 20;
static const uint64_t heap = 0x7f1200000000;

static struct subject subject;

static struct model_config usual_config(void) {
    return (struct model_config){{{64, 8}, {1024, 16}, {4096, 16}},
                                 MODEL_CPU,
                                 .vectors = vectors_of_this_cpu(),
                                 .explain = true};
}

static void set_up(void) {
    subject = subject_create(usual_config(), subject_stack);
}

static void tear_down(void) {
    subject_destroy(&subject);
}

TestSuite(sim_mechanisms, .init = set_up, .fini = tear_down, .timeout = 120);

/* A loop with one access. */
struct loop {
    int thread;
    uint64_t start, size; /* by default the heap; a power of two if `scattered` */
    int64_t step;
    bool scattered, chained, store, prefetch;
    unsigned padding; /* other instructions in each round */
    unsigned site, laps;
};

/* Visits each of a power of two of items once, in an order without strides. */
static uint64_t scatter(uint64_t index, uint64_t count) {
    for (int round = 0; round < 3; round++) {
        index = (index * 0x9e3779b97f4a7c15 + 7) % count;
        index ^= index >> (__builtin_ctzll(count) + 1) / 2;
    }
    return index;
}

static struct model_sampler sampler = {.count = SIM_COST, .to_go = INT64_MAX};

/* Leaves in `subject.tallies` what the loop has added, and returns its number of accesses. */
static uint64_t run(struct loop loop) {
    uint64_t slots[2048] = {0}, step = labs(loop.step), items = loop.size / step;
    uint64_t accesses = items * (loop.laps ? loop.laps : 1);
    enum record_kind kind = loop.prefetch ? RECORD_HINT : loop.store ? RECORD_STORE : RECORD_LOAD;
    memset(subject.tallies[loop.thread].counts, 0, sizeof subject.tallies[0].counts);
    for (uint64_t i = 0, used = 0; i < accesses; i++) {
        uint64_t item = loop.scattered  ? scatter(i % items, items)
                        : loop.step > 0 ? i % items
                                        : items - 1 - i % items;
        slots[used] =
            make_record(kind, (loop.start ? loop.start : heap) + item * step, 8, loop.site) |
            (loop.chained ? chained_record : 0);
        used += 1 + loop.padding;
        if (used + 1 + loop.padding <= LENGTH(slots) && i + 1 < accesses) continue;
        subject_play(&subject, loop.thread, slots, used, &sampler);
        used = 0;
    }
    return accesses;
}

/* Runs the loop twice, so that the second time it finds what the first has left. */
static uint64_t rerun(struct loop loop) {
    run((struct loop){.thread = loop.thread, .start = loop.start, .size = loop.size, .step = 4096});
    run(loop);
    return run(loop);
}

static uint64_t count(enum sim_count which) {
    return subject.tallies[0].counts[which];
}

static void change_memory(enum model_memory_event event, uint64_t start, uint64_t size) {
    model_change_memory(subject.threads[0],
                        &(struct memory_change){.event = event, .start = start, .size = size});
}

#define assert_near(actual, expected, percent)                                                     \
    cr_assert_float_eq((double)(actual), (double)(expected), (double)(expected) * (percent) / 100, \
                       "%.1f is not %.1f", (double)(actual), (double)(expected))

Test(sim_mechanisms, streams_and_short_strides_are_fetched_ahead_and_stay_visible_as_traffic) {
    static const int steps[] = {8, 24, 64, -64, -8, 96, 448, -2048};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        uint64_t accesses = rerun((struct loop){.size = 16 * MIB, .step = steps[i]});
        uint64_t lines = abs(steps[i]) < 64 ? 16 * MIB / 64 : accesses;
        cr_assert_leq(count(SIM_L2_MISSES), 3, "step %d", steps[i]);
        cr_assert_eq(count(SIM_L2_MISSES) + count(SIM_PREFETCHED_LINES), lines);
    }
    uint64_t accesses = rerun((struct loop){.size = 16 * MIB, .step = 4096});
    cr_assert_eq(count(SIM_L2_MISSES), accesses);
}

Test(sim_mechanisms, a_stream_is_found_even_if_each_access_has_an_instruction_of_its_own) {
    rerun((struct loop){.size = 16 * MIB, .step = 64});
    uint64_t slots[10 * 64], before = count(SIM_L2_MISSES);
    for (size_t i = 0; i < LENGTH(slots); i++)
        slots[i] = make_record(RECORD_LOAD, heap + 64 * i, 8, 1 + i);
    subject_play(&subject, 0, slots, LENGTH(slots), NULL);
    cr_assert_eq(count(SIM_L2_MISSES) - before, 10 * 2);
}

Test(sim_mechanisms, misses_that_overlap_cost_less_than_those_that_wait) {
    struct loop loop = {.size = 8 * MIB, .step = 64, .scattered = true, .chained = true};
    uint64_t accesses = rerun(loop);
    assert_near(count(SIM_LLC_MISSES), accesses, 1);
    assert_near(count(SIM_COST), accesses * (4 + 250 + 7), 1);
    cr_assert_eq(count(SIM_MISS_COST), count(SIM_COST) - 4 * accesses);
    loop.chained = false;
    run(loop);
    assert_near(count(SIM_COST), accesses * (1 + 31 + 1), 1);
    loop.padding = 63;
    run(loop);
    assert_near(count(SIM_COST), accesses * (1 + 125 + 1), 1);
}

Test(sim_mechanisms, a_prefetch_instruction_is_no_access_and_saves_the_later_one_its_miss) {
    run((struct loop){.size = 16 * MIB, .step = 4096});
    struct loop loop = {.size = 16 * KIB, .step = 64, .scattered = true, .prefetch = true};
    uint64_t lines = run(loop);
    cr_assert_eq(count(SIM_PREFETCHED_LINES), lines);
    cr_assert_eq(count(SIM_ACCESSES) + count(SIM_L1_MISSES) + count(SIM_L2_MISSES), 0);
    loop.prefetch = false;
    run(loop);
    cr_assert_eq(count(SIM_COST), lines);
}

Test(sim_mechanisms, the_tlb_holds_2048_pages_of_either_size) {
    rerun((struct loop){.size = 8 * MIB, .step = 4096});
    cr_assert_eq(count(SIM_TLB_MISSES), 0);
    rerun((struct loop){.size = 16 * MIB, .step = 4096});
    cr_assert_eq(count(SIM_TLB_MISSES), 4096);
    change_memory(MEMORY_HUGE_PAGES, heap, 32 * MIB);
    run((struct loop){.size = 32 * MIB, .step = 4096});
    cr_assert_eq(count(SIM_TLB_MISSES), 16);
}

Test(sim_mechanisms, regions_of_huge_pages_share_out_the_sets_wherever_they_lie) {
    /* 32 regions of 32 KiB just fill L2. Asking for huge pages again changes nothing. */
    for (uint64_t lap = 0; lap < 3; lap++)
        for (uint64_t i = 0; i < 32; i++) {
            uint64_t start = heap + i * 2 * MIB + i / 2 * 4096;
            if (lap < 2) change_memory(MEMORY_HUGE_PAGES, start, 32 * KIB);
            run((struct loop){.start = start, .size = 32 * KIB, .step = 64});
            if (lap > 0)
                cr_assert_eq(count(SIM_COST), 512 * (1 + 2), "lap %lu, region %lu", lap, i);
        }
}

Test(sim_mechanisms, what_the_kernel_has_just_touched_is_in_the_caches) {
    static const struct {
        enum model_memory_event event;
        uint64_t l2_misses, llc_misses;
    } cases[] = {{MEMORY_MAPPED_FILE, 32, 32},
                 {MEMORY_MAPPED_USED_FILE, 32, 0},
                 {MEMORY_MAPPED_ZEROES, 0, 0},
                 {MEMORY_MAPPED_FILE, 32, 32},
                 {MEMORY_FILLED, 0, 0}};
    /* With the page before them in use, these pages always get the same frames. */
    run((struct loop){.start = heap - 4096, .size = 8, .step = 8});
    /* Each is at the same address, and 32 lines at one offset in their pages always miss L1. */
    for (size_t i = 0; i < LENGTH(cases); i++) {
        if (cases[i].event == MEMORY_FILLED) change_memory(MEMORY_MAPPED_FILE, heap, 128 * KIB);
        change_memory(cases[i].event, heap, 128 * KIB);
        run((struct loop){.size = 128 * KIB, .step = 4096});
        cr_assert_eq(count(SIM_L1_MISSES), 32);
        cr_assert_eq(count(SIM_L2_MISSES), cases[i].l2_misses, "case %zu", i);
        cr_assert_eq(count(SIM_LLC_MISSES), cases[i].llc_misses, "case %zu", i);
    }
}

static void remap(uint64_t from, uint64_t old_size, uint64_t to, uint64_t size) {
    model_change_memory(subject.threads[0],
                        &(struct memory_change){MEMORY_REMAPPED, to, size, from, old_size, 0, 0});
}

Test(sim_mechanisms, pages_that_mremap_has_moved_are_as_warm_as_they_were_and_added_ones_are_new) {
    const uint64_t elsewhere = heap + 65 * MIB + 4096;
    run((struct loop){.size = 16 * MIB, .step = 64});
    remap(heap, 16 * MIB, elsewhere, 17 * MIB);
    /* 32 lines each: of the last pages to be written, of those that only the LLC holds, of the
     * first, and of pages that the kernel has yet to zero. */
    static const struct {
        uint64_t offset_kib, l2_misses, llc_misses;
    } parts[] = {{16256, 0, 0}, {14336, 32, 0}, {0, 32, 32}, {16384, 0, 0}};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        run((struct loop){
            .start = elsewhere + parts[i].offset_kib * KIB, .size = 128 * KIB, .step = 4096});
        cr_assert_eq(count(SIM_L2_MISSES), parts[i].l2_misses, "part %zu", i);
        cr_assert_eq(count(SIM_LLC_MISSES), parts[i].llc_misses, "part %zu", i);
    }
}

Test(sim_mechanisms, a_file_that_mremap_has_grown_is_still_a_file) {
    change_memory(MEMORY_MAPPED_FILE, heap, 4096);
    remap(heap, 4096, heap, 128 * KIB);
    run((struct loop){.size = 128 * KIB, .step = 4096});
    cr_assert_eq(count(SIM_LLC_MISSES), 32);
}

/* Plays a pattern for each of 300 lines, a page and a line apart, after one lap of plain loads.
 * Each letter is a record: load, store, flush, non-temporal store's hint, or masked-off access. */
static void play_pattern(struct model_config config, const char *pattern) {
    enum { LINES = 300 };
    uint64_t slots[8 * LINES];
    subject_destroy(&subject);
    subject = subject_create(config, subject_stack);
    run((struct loop){.size = LINES * 4160ULL, .step = 4160});
    subject.tallies[0] = (struct model_tally){0};
    size_t used = 0;
    for (uint64_t address = heap; address < heap + LINES * 4160ULL; address += 4160)
        for (const char *letter = pattern; *letter; letter++)
            slots[used++] = *letter == 'l'   ? make_record(RECORD_LOAD, address, 8, 1)
                            : *letter == 's' ? make_record(RECORD_STORE, address, 8, 2)
                                             : make_hint(*letter == 'f'   ? HINT_FLUSH
                                                         : *letter == 'n' ? HINT_STREAMED
                                                                          : HINT_NONE,
                                                         address);
    subject_play(&subject, 0, slots, used, NULL);
}

Test(sim_mechanisms, a_flushed_or_streamed_line_leaves_every_level_but_lru_ignores_that) {
    static const struct {
        const char *pattern;
        uint64_t accesses, misses, misses_later;
    } cases[] = {{"lf", 1, 0, 1},   {"fl", 1, 1, 0},  {"lflflf", 3, 2, 1}, {"fs", 1, 1, 0},
                 {"snsn", 2, 0, 1}, {"snl", 2, 1, 0}, {"m", 0, 0, 0}};
    struct model_config config = usual_config();
    for (config.vectors = 0; config.vectors <= vectors_of_this_cpu(); config.vectors++)
        for (size_t i = 0; i < LENGTH(cases); i++) {
            config.kind = MODEL_CPU;
            play_pattern(config, cases[i].pattern);
            cr_assert_eq(count(SIM_ACCESSES), 300 * cases[i].accesses, "%s", cases[i].pattern);
            /* A batch may end between two streaming stores to a line. */
            cr_assert_leq(count(SIM_L1_MISSES) - 300 * cases[i].misses, 1, "%s", cases[i].pattern);
            cr_assert_eq(count(SIM_LLC_MISSES), count(SIM_L1_MISSES), "%s", cases[i].pattern);
            run((struct loop){.size = 300 * 4160ULL, .step = 4160});
            cr_assert_eq(count(SIM_LLC_MISSES), 300 * cases[i].misses_later, "%s",
                         cases[i].pattern);
            config.kind = MODEL_LRU;
            play_pattern(config, cases[i].pattern);
            cr_assert_eq(count(SIM_ACCESSES), 300 * cases[i].accesses);
            cr_assert_eq(count(SIM_L1_MISSES), 0);
        }
}

/* A full set of L1, a variable on the stack, and two arrays that just outgrow L2. */
static void run_laid_out(struct sim_level l1, uint64_t stack, uint64_t first, uint64_t second) {
    struct model_config config = usual_config();
    config.levels[0] = l1;
    subject_destroy(&subject);
    subject = subject_create(config, stack);
    uint64_t totals[SIM_COUNTS] = {0};
    for (int lap = 0; lap < 2000; lap++) {
        const struct loop loops[] = {
            {.start = stack - 8, .size = 8, .step = 8},
            {.start = first + 4032, .size = 32 * KIB, .step = 4096},
            {.start = first + lap % 5 * 100 * KIB,
             .size = lap % 100 < 5 ? 100 * KIB : 0,
             .step = 64},
            {.start = second, .size = lap % 100 ? 0 : 600 * KIB, .step = 64}};
        for (size_t i = 0; i < LENGTH(loops); i++) {
            run(loops[i]);
            for (int which = 0; which < SIM_COUNTS; which++) totals[which] += count(which);
        }
    }
    memcpy(subject.tallies[0].counts, totals, sizeof totals);
}

Test(sim_mechanisms, no_count_depends_on_where_the_stack_and_the_mappings_lie) {
    static const struct sim_level shapes[] = {{64, 8}, {256, 4}};
    for (size_t shape = 0; shape < LENGTH(shapes); shape++) {
        uint64_t expected[SIM_COUNTS];
        for (uint64_t i = 0; i < 8; i++) {
            run_laid_out(shapes[shape], 0x7ffc00800000 + i * 0x123450, heap + i * 0x67000,
                         0x550000000000 + i * 0x1f3000);
            if (i == 0) memcpy(expected, subject.tallies[0].counts, sizeof expected);
            cr_assert_arr_eq(subject.tallies[0].counts, expected, sizeof expected, "layout %lu", i);
        }
        cr_assert_gt(expected[SIM_PREFETCHED_LINES], 1000);
    }
}

Test(sim_mechanisms, each_thread_has_its_own_l2_and_they_share_the_llc) {
    struct loop mine = {.size = 700 * KIB, .step = 64}, theirs = mine;
    theirs.thread = 1;
    theirs.start = heap + 64 * MIB;
    rerun(mine);
    rerun(theirs);
    run(mine);
    cr_assert_eq(count(SIM_L2_MISSES) + count(SIM_PREFETCHED_LINES), 0);
    run((struct loop){.start = theirs.start, .size = 128 * KIB, .step = 4096});
    cr_assert_eq(count(SIM_L2_MISSES), 32);
    cr_assert_eq(count(SIM_LLC_MISSES), 0);
}

/* A store every 32 instructions. */
static struct loop bumps(int thread, uint64_t offset) {
    return (struct loop){.thread = thread,
                         .start = heap + offset,
                         .size = 8,
                         .step = 8,
                         .store = true,
                         .padding = 31,
                         .laps = 1024};
}

/* Returns the sharing misses of the first thread's last turn. */
static uint64_t take_turns(struct loop mine, struct loop theirs, void (*after_theirs)(void)) {
    for (int turn = 0; turn < 6; turn++) {
        run(theirs);
        if (after_theirs) after_theirs();
        if (turn == 5) sampler = (struct model_sampler){.count = SIM_SHARING_MISSES, .to_go = 1};
        run(mine);
    }
    return count(SIM_SHARING_MISSES);
}

Test(sim_mechanisms, writes_to_other_bytes_of_one_line_are_false_sharing) {
    cr_assert_eq(take_turns(bumps(0, 0), bumps(1, 8), NULL), 1024);
    cr_assert_eq(count(SIM_L1_MISSES), 1024);
    cr_assert_eq(count(SIM_COST), 1024 * (1 + 80));
    cr_assert_eq(sampler.access.evidence & (ACCESS_FALSE_SHARING | ACCESS_TRUE_SHARING),
                 ACCESS_FALSE_SHARING);
}

Test(sim_mechanisms, reading_the_bytes_that_another_thread_writes_is_true_sharing) {
    struct loop reads = bumps(0, 8);
    reads.store = false;
    cr_assert_eq(take_turns(reads, bumps(1, 8), NULL), 1024);
    cr_assert_eq(sampler.access.evidence & (ACCESS_FALSE_SHARING | ACCESS_TRUE_SHARING),
                 ACCESS_TRUE_SHARING);
}

Test(sim_mechanisms, neighbouring_lines_and_lines_that_are_only_read_are_not_shared) {
    cr_assert_eq(take_turns(bumps(0, 56), bumps(1, 64), NULL), 0);
    struct loop mine = bumps(0, 256), theirs = bumps(1, 256);
    mine.store = theirs.store = false;
    cr_assert_eq(take_turns(mine, theirs, NULL), 0);
}

Test(sim_mechanisms, data_that_is_handed_over_and_back_is_not_shared) {
    run(bumps(0, 0));
    run(bumps(1, 0));
    run(bumps(0, 0));
    cr_assert_eq(count(SIM_SHARING_MISSES) + subject.tallies[1].counts[SIM_SHARING_MISSES], 0);
}

static void sleep_in_futex(void) {
    model_thread_waits(subject.threads[1]);
}

static void compute_elsewhere(void) {
    run(bumps(1, 4096));
}

Test(sim_mechanisms, a_thread_that_has_stopped_writing_causes_one_miss_a_turn) {
    cr_assert_eq(take_turns(bumps(0, 0), bumps(1, 8), sleep_in_futex), 1);
    cr_assert_eq(take_turns(bumps(0, 0), bumps(1, 8), compute_elsewhere), 1);
}

static struct sample_access sample_of(struct loop loop) {
    rerun(loop);
    sampler =
        (struct model_sampler){.count = SIM_L1_MISSES, .to_go = (int64_t)count(SIM_L1_MISSES) / 2};
    run(loop);
    return sampler.access;
}

Test(sim_mechanisms, a_sample_tells_of_a_pointer_chase) {
    struct sample_access access =
        sample_of((struct loop){.size = 32 * MIB, .step = 64, .scattered = true, .chained = true});
    cr_assert_eq(access.evidence & ~ACCESS_MISSED_TLB,
                 ACCESS_MISSED_L1 | ACCESS_MISSED_L2 | ACCESS_DEPENDENT);
    cr_assert_eq(access.tlb_cost, access.evidence & ACCESS_MISSED_TLB ? 47 : 7);
    cr_assert_eq(access.cost, 4 + 250 + access.tlb_cost);
    cr_assert_eq(access.stride, 0);
    access =
        sample_of((struct loop){.size = 128 * KIB, .step = 64, .scattered = true, .chained = true});
    cr_assert_eq(access.evidence, ACCESS_MISSED_L1 | ACCESS_DEPENDENT);
}

Test(sim_mechanisms, a_sample_tells_the_stride_and_how_much_of_a_line_is_used) {
    static const int steps[] = {8, 16, -32, 64, 256};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        struct sample_access access =
            sample_of((struct loop){.size = 8 * MIB, .step = steps[i], .site = i});
        cr_assert_eq(access.evidence & ~ACCESS_MISSED_TLB,
                     ACCESS_MISSED_L1 | ACCESS_MISSED_L2 | ACCESS_PREFETCHED);
        cr_assert_eq(access.stride, steps[i]);
        cr_assert_eq(access.line_bytes_used, abs(steps[i]) > 64 ? 8 : 8 * 64 / abs(steps[i]));
    }
}

Test(sim_mechanisms, a_sample_tells_a_set_conflict_from_a_cache_that_is_too_small) {
    cr_assert_eq(sample_of((struct loop){.size = 64 * KIB, .step = 4096}).evidence,
                 ACCESS_MISSED_L1 | ACCESS_SET_CONFLICT);
    cr_assert_eq(sample_of((struct loop){.size = 64 * KIB, .step = 64}).evidence, ACCESS_MISSED_L1);
}

Test(sim_mechanisms, a_sample_of_cost_falls_on_the_access_that_has_the_cycle) {
    uint64_t slots[] = {
        0,        heap, 0, heap + 8, make_record(RECORD_LOAD, heap + 64, 8, 1) | chained_record,
        heap + 24};
    static const size_t slot_of_cycle[] = {1, 3, 4, 4, 4, 4, 5};
    subject_play(&subject, 0, slots, LENGTH(slots), NULL);
    for (size_t cycle = 0; cycle < LENGTH(slot_of_cycle); cycle++) {
        sampler.to_go = (int64_t)cycle + 1;
        subject_play(&subject, 0, slots, LENGTH(slots), &sampler);
        cr_assert_eq(sampler.index, slot_of_cycle[cycle]);
    }
}

Test(sim_mechanisms, a_sample_of_miss_cost_passes_over_hits_and_leaves_out_the_cost_of_one) {
    run((struct loop){.size = 8, .step = 8});
    uint64_t slots[] = {heap, heap + 8, heap + 640, heap + 16};
    sampler = (struct model_sampler){.count = SIM_MISS_COST, .to_go = 1};
    subject_play(&subject, 0, slots, LENGTH(slots), &sampler);
    cr_assert_eq(sampler.index, 2);
    cr_assert_eq(sampler.access.cost, 2);
}

static size_t resident_pages(void *memory, size_t size) {
    static unsigned char flags[8192];
    size_t pages = 0;
    cr_assert(size / 4096 < sizeof flags && mincore(memory, size, flags) == 0);
    for (size_t i = 0; i < size / 4096; i++) pages += flags[i] & 1;
    return pages;
}

Test(sim_mechanisms, a_model_keeps_within_its_memory_and_a_short_process_touches_little_of_it) {
    struct model_config config = {
        {{64, 12}, {2048, 16}, {65536, 16}}, MODEL_CPU, .vectors = vectors_of_this_cpu()};
    cr_assert_leq(model_process_size(&config), 20000000);
    cr_assert_leq(model_thread_size(&config), 650000);
    subject_destroy(&subject);
    subject = subject_create(config, subject_stack);
    run((struct loop){.size = 400 * KIB, .step = 512});
    /* 100 pages, at 8 to a page of the LLC's tags; and the page table. */
    cr_assert_leq(resident_pages(subject.process, model_process_size(&config)), 13 + 7);
}
