#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/sim/valgrind/tool/elision.h"
#include "counters/sim/valgrind/tool/model.h"

TestSuite(sim_model, .timeout = 120);

/* The reference: each way remembers when it was last used. */
struct reference {
    struct sim_level geometry[SIM_LEVELS];
    struct way {
        uint64_t line, used_at;
    } * ways[SIM_LEVELS];
    uint64_t now, misses[SIM_LEVELS];
};

struct subject {
    struct model *model;
    void *memory;
    uint64_t misses[SIM_LEVELS];
};

static unsigned short seed[3];

static uint64_t below(uint64_t limit) {
    return (nrand48(seed) * limit) >> 31;
}

static struct reference reference_create(const struct sim_level *geometry) {
    struct reference reference = {0};
    for (int i = 0; i < SIM_LEVELS; i++) {
        reference.geometry[i] = geometry[i];
        reference.ways[i] =
            xcalloc((size_t)geometry[i].sets * geometry[i].ways, sizeof(struct way));
    }
    return reference;
}

static bool reference_hits(struct reference *reference, int level, uint64_t line) {
    struct sim_level geometry = reference->geometry[level];
    struct way *set = reference->ways[level] + line % geometry.sets * geometry.ways, *chosen = set;
    for (struct way *way = set; way < set + geometry.ways && chosen->line != line; way++)
        if (way->line == line || way->used_at < chosen->used_at) chosen = way;
    bool hit = chosen->line == line;
    *chosen = (struct way){line, ++reference->now};
    return hit;
}

static void reference_access(struct reference *reference, uint64_t address, unsigned size) {
    bool missed[SIM_LEVELS] = {0};
    for (uint64_t line = address / 64; line <= (address + size - 1) / 64; line++)
        for (int level = 0; level < SIM_LEVELS && !reference_hits(reference, level, line); level++)
            missed[level] = true;
    for (int level = 0; level < SIM_LEVELS; level++) reference->misses[level] += missed[level];
}

static struct subject subject_create(const struct sim_level *geometry) {
    size_t size = (model_memory_size(geometry) + 63) / 64 * 64;
    struct subject subject = {xcalloc(1, sizeof(struct model)), aligned_alloc(64, size), {0}};
    cr_assert(subject.memory);
    model_init(subject.model, geometry, memset(subject.memory, 0, size));
    return subject;
}

static void destroy(struct subject *subject, struct reference *reference) {
    free(subject->model);
    free(subject->memory);
    for (int i = 0; i < SIM_LEVELS; i++) free(reference->ways[i]);
}

static void assert_same_misses(const struct subject *subject, const struct reference *reference) {
    const struct sim_level *geometry = reference->geometry;
    for (int i = 0; i < SIM_LEVELS; i++)
        cr_assert_eq(subject->misses[i], reference->misses[i],
                     "level %d of %ux%u, %ux%u, %ux%u: %lu misses, not %lu", i, geometry[0].sets,
                     geometry[0].ways, geometry[1].sets, geometry[1].ways, geometry[2].sets,
                     geometry[2].ways, subject->misses[i], reference->misses[i]);
}

static void choose_geometry(struct sim_level *geometry, unsigned least_sets) {
    static const unsigned ways[] = {1, 2, 3, 7, 8, 8, 9, 12, 16, 16, 20, 33, 64};
    for (int i = 0; i < SIM_LEVELS; i++) {
        unsigned sets = below(2) ? 1U << below(4 + 2 * i) : 1 + below(12 << 2 * i);
        geometry[i] =
            (struct sim_level){sets < least_sets ? least_sets : sets, ways[below(LENGTH(ways))]};
    }
}

static uint64_t record_of(uint64_t address, unsigned size) {
    return (address << MODEL_CLASS_BITS) | model_size_class(size);
}

static unsigned any_size(void) {
    static const unsigned sizes[] = {1, 2, 4, 8, 10, 16, 32, 64};
    return sizes[below(LENGTH(sizes))];
}

/* Near the last access, or anywhere in a span that suits one of the levels. Far regions repeat the
 * lower bits of near ones, `far` bytes apart. */
static uint64_t next_address(uint64_t last, const struct sim_level *geometry, uint64_t far) {
    const struct sim_level *level = &geometry[below(SIM_LEVELS)];
    if (below(3) == 0) return last + below(96);
    return 4096 + below(level->sets * level->ways * 96) + below(8) / 6 * below(3) * far;
}

static void play_batch(struct subject *subject, struct reference *reference, uint64_t far) {
    uint64_t records[MODEL_BATCH], address = 4096;
    size_t count = below(4) ? below(MODEL_BATCH + 1) : MODEL_BATCH;
    bool aligned = below(2), local = below(2);
    for (size_t i = 0; i < count; i++) {
        unsigned size = any_size();
        address = next_address(address, reference->geometry, far);
        if (local && below(40)) address = 4096 + address % (reference->geometry[0].sets * 64);
        if (aligned && below(50)) address &= ~63ULL;
        records[i] = record_of(address, size);
        reference_access(reference, address, size);
    }
    model_run(subject->model, records, count, subject->misses);
    assert_same_misses(subject, reference);
}

enum twist { NO_TWIST, NO_VECTORS, HIGH_ADDRESSES, OLD_CLOCK };

static void play_random_runs(enum twist twist) {
    seed[0] = twist;
    int changes_of_form = 0;
    bool vectors = false;
    for (int run = 0; run < 60; run++) {
        struct sim_level geometry[SIM_LEVELS];
        choose_geometry(geometry, 1);
        struct reference reference = reference_create(geometry);
        struct subject subject = subject_create(geometry);
        bool stamped = subject.model->stamped;
        vectors |= subject.model->vectors && twist != NO_VECTORS;
        if (twist == NO_VECTORS) subject.model->vectors = false;
        if (twist == OLD_CLOCK) subject.model->clock = UINT32_MAX - 10000;
        for (int batch = 0; batch < 30; batch++) {
            play_batch(&subject, &reference,
                       twist == HIGH_ADDRESSES && batch > 10 ? 1ULL << 38 : 1ULL << 22);
            changes_of_form += stamped != subject.model->stamped;
            stamped = subject.model->stamped;
        }
        destroy(&subject, &reference);
    }
    if (vectors) cr_assert_gt(changes_of_form, 50);
}

Test(sim_model, misses_equal_those_of_plain_lru_over_odd_geometries_and_straddling_accesses) {
    play_random_runs(NO_TWIST);
}

Test(sim_model, misses_are_the_same_on_a_cpu_without_vectors) {
    play_random_runs(NO_VECTORS);
}

Test(sim_model, the_caches_stay_warm_and_exact_when_a_program_reaches_high_addresses) {
    play_random_runs(HIGH_ADDRESSES);
}

Test(sim_model, misses_stay_exact_after_four_billion_accesses) {
    play_random_runs(OLD_CLOCK);
}

enum { BLOCK = 12, BASES = 2 };

static void choose_block(struct block_access *accesses) {
    struct span span = {0};
    for (int i = 0; i < BLOCK; i++) {
        if (below(5) == 0) span.base = below(BASES);
        span.start += (int64_t)below(49) - 24;
        span.end = span.start + (below(2) ? 8 : any_size());
        accesses[i] = (struct block_access){span, below(12) == 0, below(6) == 0, false};
    }
}

/* The reference sees every access, and the model only those that are not elided. */
static size_t play_block(struct subject *subject, struct reference *reference) {
    struct block_access accesses[BLOCK];
    choose_block(accesses);
    elision_mark(accesses, BLOCK);
    uint64_t bases[BASES] = {4096 + below(2048), 4096 + below(2048)};
    size_t elided = 0;
    for (const struct block_access *access = accesses; access < accesses + BLOCK; access++) {
        uint64_t address = bases[access->span.base] + access->span.start;
        unsigned size = access->span.end - access->span.start;
        uint64_t record = record_of(address, size);
        elided += access->elided;
        if (!access->guarded || below(2)) {
            reference_access(reference, address, size);
            model_run(subject->model, &record, !access->elided, subject->misses);
        }
        if (access->exit_follows && below(2)) break;
    }
    assert_same_misses(subject, reference);
    return elided;
}

Test(sim_model, eliding_accesses_changes_no_count) {
    size_t elided = 0;
    for (int run = 0; run < 200; run++) {
        struct sim_level geometry[SIM_LEVELS];
        choose_geometry(geometry, 2);
        geometry[0] = (struct sim_level){2 + below(4), 1 + below(3)};
        struct reference reference = reference_create(geometry);
        struct subject subject = subject_create(geometry);
        for (int block = 0; block < 200; block++) elided += play_block(&subject, &reference);
        destroy(&subject, &reference);
    }
    cr_assert_gt(elided, 10000);
}

Test(sim_model, a_run_of_pushes_needs_only_its_first_and_its_last) {
    struct block_access pushes[6];
    for (int i = 0; i < 6; i++) pushes[i] = (struct block_access){.span = {1, -8 * i - 8, -8 * i}};
    elision_mark(pushes, 6);
    for (int i = 0; i < 6; i++) cr_assert_eq(pushes[i].elided, i != 0 && i != 5);
}
