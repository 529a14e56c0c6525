/* Reuse distances against a plain LRU stack, and --contention against streams that really share a
 * cache. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/sim/model/reuse_stack.h"
#include "report/caches/caches.h"
#include "tests/unit/sim_subject.h"

static uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

Test(caches, a_reuse_stack_gives_the_distances_of_a_list_that_moves_each_key_to_its_front) {
    enum { DEPTH = 256, KEYS = 1000 };
    void *memory = xcalloc(1, reuse_stack_size(DEPTH));
    struct reuse_stack stack = reuse_stack_at(memory, DEPTH, 4);
    uint32_t list[KEYS], length = 0;
    uint64_t state = 1;
    for (int i = 0; i < 100000; i++) {
        uint32_t key = random_below(&state, 1 + random_below(&state, KEYS)) * 1027, at = 0;
        while (at < length && list[at] != key) at++;
        uint32_t distance = reuse_stack_use(&stack, key);
        bool may_be_unknown = at == length || at >= DEPTH;
        if (distance == REUSE_UNKNOWN ? !may_be_unknown : distance != at || at == length)
            cr_assert_fail("use %d: distance %u, at %u of %u", i, distance, at, length);
        length += at == length;
        memmove(list + 1, list, at * sizeof *list);
        list[0] = key;
    }
    free(memory);
}

Test(caches, curves_of_different_lengths_add_up_size_by_size) {
    struct run *run = run_create();
    struct process *process = run_add_process(run);
    struct reuse_histogram none = {0}, first = {0};
    first.buckets[2] = first.buckets[REUSE_SIZES] =
        (struct reuse_counts){.misses = 10, .lines = 10};
    struct reuse_histogram second = first;
    second.buckets[4] = (struct reuse_counts){.misses = 5, .lines = 5};
    curve_add(process, &first, &none);
    cr_expect_eq(process->working_set_bytes, 96 << 10);
    curve_add(process, &second, &first);
    cr_expect_eq(process->working_set_bytes, 128 << 10);
    const double kib[] = {1, 80, 88, 96, 112, 128, 1 << 20},
                 misses[] = {25, 25, 20, 15, 15, 10, 10};
    for (size_t i = 0; i < LENGTH(kib); i++)
        cr_expect_eq(curve_at(process, kib[i] * 1024).misses, misses[i], "at %g KiB", kib[i]);
    run_destroy(run);
}

/* ---- Mixes ---- */

enum { LLC_SETS = 1024, LLC_WAYS = 16, LLC_LINES = LLC_SETS * LLC_WAYS, MOST_STREAMS = 5 };
enum { MIX_ACCESSES = 600000, BATCH = 1000 };

struct stream {
    enum pattern { RING, UNIFORM, SKEWED, SCAN, PATTERNS } pattern;
    uint32_t lines, pace, made; /* `pace` is its accesses in each round */
    uint64_t state;
    double misses;
};

static uint32_t next_line(struct stream *stream) {
    uint32_t number = stream->made++;
    switch (stream->pattern) {
    case RING: return number % stream->lines;
    case UNIFORM: return random_below(&stream->state, stream->lines);
    case SKEWED:
        return random_below(&stream->state, 1 + random_below(&stream->state, stream->lines));
    default: return number;
    }
}

/* The reference: one set-associative LRU cache, in which the streams take turns. */
static void share_one_cache(struct stream *streams, size_t count, uint32_t rounds) {
    uint32_t(*sets)[LLC_WAYS] = xcalloc(LLC_SETS, sizeof *sets);
    for (uint32_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            for (uint32_t access = 0; access < streams[i].pace; access++) {
                uint32_t line = next_line(&streams[i]), tag = line << 3 | (i + 1), way = 0;
                uint32_t *set = sets[(line + 389 * i) % LLC_SETS];
                while (way < LLC_WAYS - 1 && set[way] != tag) way++;
                streams[i].misses += set[way] != tag;
                memmove(set + 1, set, way * sizeof *set);
                set[0] = tag;
            }
    free(sets);
}

/* Simulates a stream alone, as a process that lives for the whole of the run. */
static void add_process(struct run *run, struct stream stream, uint32_t accesses) {
    struct model_config config = {.levels = {{64, 1}, {64, 2}, {LLC_SETS, LLC_WAYS}},
                                  .kind = MODEL_LRU,
                                  .traces_reuse = true};
    struct subject subject = subject_create(config, subject_stack);
    while (stream.made < accesses) {
        uint64_t records[BATCH], count = 0;
        while (count < BATCH && stream.made < accesses)
            records[count++] =
                make_record(RECORD_LOAD, (1 << 30) + 64ULL * next_line(&stream), 8, 1);
        subject_play(&subject, 0, records, count, NULL);
    }
    struct process *process = run_add_process(run);
    process->end_ns = 1000 * 1000 * 1000;
    process->own[0] =
        (struct count){subject.tallies[0].counts[SIM_LLC_MISSES], .state = COUNT_EXACT};
    curve_add(process, &subject.tallies[0].reuse, &(struct reuse_histogram){0});
    subject_destroy(&subject);
}

struct errors {
    double shared, alone; /* the mean error of the miss ratios, with and without --contention */
};

static struct errors errors_of_mix(uint64_t seed) {
    struct stream streams[MOST_STREAMS];
    size_t count = 2 + random_below(&seed, MOST_STREAMS - 1);
    uint32_t paces = 0;
    for (size_t i = 0; i < count; i++) {
        streams[i] = (struct stream){.pattern = random_below(&seed, PATTERNS)};
        streams[i].lines = LLC_LINES / 10 + random_below(&seed, LLC_LINES);
        paces += streams[i].pace = 1 + random_below(&seed, 4);
        streams[i].state = seed + i;
    }
    uint32_t rounds = MIX_ACCESSES / paces;
    struct run *run = run_create();
    run->simulated = true;
    run->geometry = "L1=4K:1,L2=8K:2,LLC=1M:16";
    *APPEND(run->events, run->event_count) =
        (struct event){.name = "llc-misses", .role = "llc-misses"};
    for (size_t i = 0; i < count; i++) add_process(run, streams[i], rounds * streams[i].pace);
    contention_estimate(run);
    share_one_cache(streams, count, rounds);

    struct errors errors = {0};
    for (size_t i = 0; i < count; i++) {
        const struct process *process = run->processes[i];
        double weight = 1.0 / streams[i].made / (double)count;
        errors.shared += fabs((double)process->beside_others[0].value - streams[i].misses) * weight;
        errors.alone += fabs((double)process->own[0].value - streams[i].misses) * weight;
    }
    run_destroy(run);
    return errors;
}

Test(caches, contention_is_within_3_points_of_streams_that_share_one_cache) {
    enum { MIXES = 20 };
    struct errors mean = {0};
    for (uint64_t seed = 1; seed <= MIXES; seed++) {
        struct errors errors = errors_of_mix(seed * 0x9e3779b97f4a7c15);
        mean.shared += errors.shared / MIXES;
        mean.alone += errors.alone / MIXES;
    }
    cr_log_info("off by %.1f points, and alone by %.1f", 100 * mean.shared, 100 * mean.alone);
    cr_expect_lt(mean.shared, 0.03, "off by %.3f", mean.shared);
    cr_expect_gt(mean.alone, 0.15, "the mixes hardly compete: %.3f", mean.alone);
}
