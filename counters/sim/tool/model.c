/* A batch goes through one level at a time, and each pass keeps only what missed. That gives the
 * same result as playing one access at a time, in loops that have no branch to mispredict. */
#include "counters/sim/tool/model.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { LANES = 8, RECORD_SHIFT = MODEL_CLASS_BITS + SIM_LINE_BITS };

/* Both lines of an access that straddles carry its place in the batch above the line number. */
enum { PAIR_SHIFT = 48 };
static const uint64_t line_mask = (1ULL << PAIR_SHIFT) - 1;

static const uint8_t class_sizes[1 << MODEL_CLASS_BITS] = {1, 2, 4, 8, 10, 16, 32, SIM_LINE};

unsigned model_size_class(unsigned size) {
    unsigned size_class = 0;
    while (class_sizes[size_class] < size && class_sizes[size_class] < SIM_LINE) size_class++;
    return size_class;
}

unsigned model_class_size(unsigned size_class) {
    return class_sizes[size_class];
}

static uint32_t stride_of(const struct sim_level *level) {
    return (level->ways + LANES - 1) / LANES * LANES;
}

static size_t plane_length(const struct sim_level *level) {
    return (size_t)level->sets * stride_of(level);
}

size_t model_memory_size(const struct sim_level *geometry) {
    size_t length = 0;
    for (int i = 0; i < SIM_LEVELS; i++) length += 2 * plane_length(&geometry[i]);
    return length * sizeof(uint32_t);
}

static bool has_vectors(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

void model_init(struct model *model, const struct sim_level *geometry, void *memory) {
    uint32_t *next = memory;
    for (int i = 0; i < SIM_LEVELS; i++) {
        const struct sim_level *level = &geometry[i];
        model->levels[i] = (struct model_level){.sets = level->sets,
                                                .ways = level->ways,
                                                .stride = stride_of(level),
                                                .reciprocal = UINT64_MAX / level->sets + 1,
                                                .low = next,
                                                .high = next + plane_length(level)};
        next += 2 * plane_length(level);
    }
    /* Lines of one set must share an entry, so the entries are a power of two that divides them. */
    model->filter_mask = ((geometry[0].sets & -geometry[0].sets) - 1) % MODEL_FILTER_SIZE;
    for (unsigned i = 0; i < sizeof model->straddles; i++)
        model->straddles[i] =
            (i >> MODEL_CLASS_BITS) + class_sizes[i % sizeof class_sizes] > SIM_LINE;
    model->vectors = has_vectors();
}

/* Turns records into lines, leaving out each that is already the latest of its set in L1: it would
 * hit and change nothing. */
static size_t filter(struct model *model, const uint64_t *records, size_t count, bool *pairs) {
    uint64_t *restrict lines = model->lines, *restrict latest = model->latest;
    const uint64_t mask = model->filter_mask;
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t line = records[i] >> RECORD_SHIFT, pair = 0;
        if (__builtin_expect(model->straddles[records[i] % sizeof model->straddles], 0)) {
            *pairs = true;
            pair = (uint64_t)(i + 1) << PAIR_SHIFT;
            lines[kept] = line | pair;
            kept += latest[line & mask] != line;
            latest[line & mask] = line;
            line++;
            lines[kept] = line | pair;
        } else {
            lines[kept] = line;
        }
        kept += latest[line & mask] != line;
        latest[line & mask] = line;
    }
    return kept;
}

static size_t narrow_set(const struct model_level *level, uint32_t line) {
    return (size_t)(((unsigned __int128)(level->reciprocal * line) * level->sets) >> 64);
}

/* Makes a line the latest of its set, and says whether it was missing. */
static bool touch(const struct model_level *level, uint64_t line) {
    size_t set = line >> 32 ? line % level->sets : narrow_set(level, line);
    uint32_t *low = level->low + set * level->stride, *high = level->high + set * level->stride;
    uint64_t moving = line;
    for (uint32_t way = 0; way < level->ways; way++) {
        uint64_t found = ((uint64_t)high[way] << 32) | low[way];
        low[way] = (uint32_t)moving;
        high[way] = moving >> 32;
        if (found == line) return false;
        moving = found;
    }
    return true;
}

static size_t pass_plain(const struct model_level *level, uint64_t *lines, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        lines[kept] = lines[i];
        kept += touch(level, lines[i] & line_mask);
    }
    return kept;
}

#ifdef __x86_64__

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2")))

/* From entry SIM_MAX_WAYS - 1 - N on, this selects ways 0 to N. */
static const int32_t way_masks[2 * SIM_MAX_WAYS] = {[0 ... SIM_MAX_WAYS - 1] = -1};

VECTOR_CODE __attribute__((always_inline)) static inline size_t
pass_vectors_of(const struct model_level *shared_level, uint64_t *lines, size_t count,
                size_t vectors, bool power_of_two) {
    const struct model_level level = *shared_level;
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    const uint64_t last_way = 1ULL << (level.ways - 1);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = lines[i], found = 0;
        size_t index = power_of_two ? entry & (level.sets - 1) : narrow_set(&level, entry);
        __m256i *set = (__m256i *)level.low + index * vectors;
        __m256i incoming = _mm256_set1_epi32((int)entry);
        for (size_t v = 0; v < vectors; v++) {
            __m256 equal = _mm256_castsi256_ps(_mm256_cmpeq_epi32(set[v], incoming));
            found |= (uint64_t)(unsigned)_mm256_movemask_ps(equal) << (v * LANES);
        }
        const int32_t *mask = way_masks + SIM_MAX_WAYS - 1 - _tzcnt_u64(found | last_way);
        for (size_t v = 0; v < vectors; v++) {
            __m256i rotated = _mm256_permutevar8x32_epi32(set[v], rotation);
            set[v] = _mm256_blendv_epi8(set[v], _mm256_blend_epi32(rotated, incoming, 1),
                                        _mm256_loadu_si256((const __m256i *)mask + v));
            incoming = rotated;
        }
        lines[kept] = entry;
        kept += found == 0;
    }
    return kept;
}

/* The common shapes each get a loop of their own. */
VECTOR_CODE static size_t pass_vectors(const struct model_level *level, uint64_t *lines,
                                       size_t count) {
    size_t vectors = level->stride / LANES;
    bool power_of_two = (level->sets & (level->sets - 1)) == 0;
    if (vectors == 1 && power_of_two) return pass_vectors_of(level, lines, count, 1, true);
    if (vectors == 2 && power_of_two) return pass_vectors_of(level, lines, count, 2, true);
    if (vectors == 2) return pass_vectors_of(level, lines, count, 2, false);
    return pass_vectors_of(level, lines, count, vectors, false);
}

VECTOR_CODE static bool all_narrow(const uint64_t *lines, size_t count) {
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++) all |= lines[i];
    return (all & line_mask) >> 32 == 0;
}

#endif

static size_t pass(struct model *model, int level, size_t count) {
#ifdef __x86_64__
    if (level == 0) model->vectors = model->vectors && all_narrow(model->lines, count);
    if (model->vectors) return pass_vectors(&model->levels[level], model->lines, count);
#endif
    return pass_plain(&model->levels[level], model->lines, count);
}

/* How many accesses have both their lines in the list. */
static size_t count_pairs(const uint64_t *lines, size_t count) {
    size_t pairs = 0;
    for (size_t i = 1; i < count; i++)
        pairs += (lines[i] - lines[i - 1] == 1) & (lines[i] >> PAIR_SHIFT != 0);
    return pairs;
}

void model_run(struct model *model, const uint64_t *records, size_t count, uint64_t *misses) {
    bool pairs = false;
    count = filter(model, records, count, &pairs);
    for (int level = 0; level < SIM_LEVELS && count > 0; level++) {
        count = pass(model, level, count);
        misses[level] += count - (pairs ? count_pairs(model->lines, count) : 0);
    }
}
