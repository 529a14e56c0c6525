/* A batch goes through one level at a time, and only what missed goes on, which gives the same
 * result as playing one access at a time. Hits and misses can't be predicted, so the loops have no
 * branch. Only L1 has a second form, with stamps, for the many programs that seldom miss it: there
 * a hit costs one comparison and one store. */
#include "counters/sim/tool/model_vectors.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE_VECTOR_CODE VECTOR_CODE __attribute__((always_inline)) static inline

enum { LANES = MODEL_LANES, LINE_SHIFT = MODEL_CLASS_BITS + SIM_LINE_BITS };

/* Loops run on for up to a vector beyond the count. */
enum { CAPACITY = 2 * MODEL_BATCH + 2 * LANES };

/* The lines that are still in play, with the record that each came from. */
static struct {
    uint32_t lines[CAPACITY], origins[CAPACITY];
    uint32_t verdicts[CAPACITY];
    size_t count;
    bool straddled; /* two lines may have one origin */
} __attribute__((aligned(64))) list;

/* For each set of lanes, the permutation that moves them to the front. */
static uint8_t squeezes[1 << LANES][LANES];

/* For each way, the permutation that moves those before it down by one. */
static uint32_t shifts[LANES][LANES] __attribute__((aligned(64)));

/* From entry SIM_MAX_WAYS - 1 - N on, this selects ways 0 to N. */
static const int32_t way_masks[2 * SIM_MAX_WAYS] = {[0 ... SIM_MAX_WAYS - 1] = -1};

bool model_vectors_init(struct model *model) {
    for (unsigned lanes = 0; lanes < 1 << LANES; lanes++)
        for (unsigned rest = lanes, to = 0; rest; rest &= rest - 1)
            squeezes[lanes][to++] = __builtin_ctz(rest);
    for (int way = 0; way < LANES; way++)
        for (int lane = 1; lane < LANES; lane++) shifts[way][lane] = lane - (lane <= way);
    const struct model_level *level = model->levels;
    for (size_t at = 0; at < (size_t)level->sets * level->stride; at++)
        if (at % level->stride >= level->ways)
            model->stamps[at] = UINT32_MAX; /* never the oldest */
    model->stamped = true;
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

INLINE_VECTOR_CODE __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

INLINE_VECTOR_CODE unsigned lanes_of(__m256i condition) {
    return _mm256_movemask_ps(_mm256_castsi256_ps(condition));
}

/* The lower halves of eight words. */
INLINE_VECTOR_CODE __m256i narrow(__m256i first, __m256i second) {
    __m256 mixed = _mm256_shuffle_ps(_mm256_castsi256_ps(first), _mm256_castsi256_ps(second), 0x88);
    return _mm256_permute4x64_epi64(_mm256_castps_si256(mixed), 0xd8);
}

/* Lists one record's lines, and returns the last in full. */
static inline uint64_t list_record(size_t *count, uint64_t record, size_t origin) {
    uint64_t address = record >> MODEL_CLASS_BITS, first = address / SIM_LINE;
    uint64_t last = (address + model_class_sizes[record % sizeof model_class_sizes] - 1) / SIM_LINE;
    list.lines[*count] = first;
    list.lines[*count + 1] = last;
    list.origins[*count] = list.origins[*count + 1] = origin;
    *count += 1 + (last - first);
    return last;
}

/* False if a line has an upper half. */
VECTOR_CODE static bool list_records(const uint64_t *records, size_t record_count) {
    const __m256i sizes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)model_class_sizes));
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i all_records = _mm256_setzero_si256();
    uint64_t all_lines = 0;
    size_t count = 0, i = 0;
    for (; i + LANES <= record_count; i += LANES) {
        __m256i first = load(records + i), second = load(records + i + LANES / 2);
        __m256i low = narrow(first, second);
        __m256i offsets =
            _mm256_srli_epi32(low, MODEL_CLASS_BITS) & _mm256_set1_epi32(SIM_LINE - 1);
        __m256i ends = _mm256_add_epi32(offsets, _mm256_permutevar8x32_epi32(sizes, low));
        if (lanes_of(_mm256_cmpgt_epi32(ends, _mm256_set1_epi32(SIM_LINE)))) {
            for (size_t at = i; at < i + LANES; at++)
                all_lines |= list_record(&count, records[at], at);
            continue;
        }
        all_records |= first | second;
        _mm256_storeu_si256(
            (void *)(list.lines + count),
            narrow(_mm256_srli_epi64(first, LINE_SHIFT), _mm256_srli_epi64(second, LINE_SHIFT)));
        _mm256_storeu_si256((void *)(list.origins + count),
                            _mm256_add_epi32(lanes, _mm256_set1_epi32((int)i)));
        count += LANES;
    }
    for (; i < record_count; i++) all_lines |= list_record(&count, records[i], i);
    list.count = count;
    list.straddled = count > record_count;
    __m256i upper = _mm256_srli_epi64(all_records, LINE_SHIFT + 32);
    return all_lines >> 32 == 0 && _mm256_testz_si256(upper, upper);
}

/* Keeps the lines whose verdict is 0, or else those that it differs from. */
INLINE_VECTOR_CODE void squeeze(bool keep_differing) {
    size_t count = list.count, kept = 0;
    for (size_t i = 0; i < count; i += LANES) {
        __m256i other = keep_differing ? load(list.lines + i) : _mm256_setzero_si256();
        unsigned lanes = lanes_of(_mm256_cmpeq_epi32(load(list.verdicts + i), other));
        if (keep_differing) lanes ^= (1 << LANES) - 1;
        if (count - i < LANES) lanes &= (1U << (count - i)) - 1;
        __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)squeezes[lanes]));
        _mm256_storeu_si256((void *)(list.lines + kept),
                            _mm256_permutevar8x32_epi32(load(list.lines + i), order));
        _mm256_storeu_si256((void *)(list.origins + kept),
                            _mm256_permutevar8x32_epi32(load(list.origins + i), order));
        kept += __builtin_popcount(lanes);
    }
    list.count = kept;
}

/* Drops each line that is already the latest of its set in L1: it would hit, and change nothing.
 * Lines of one set must share an entry, so the entries are a power of two that divides the sets. */
VECTOR_CODE static void filter(struct model *model) {
    uint32_t sets = model->levels[0].sets, mask = ((sets & -sets) - 1) % MODEL_FILTER_SIZE;
    size_t count = list.count;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint32_t line = list.lines[i];
        list.verdicts[i] = model->latest[line & mask];
        model->latest[line & mask] = line;
    }
    squeeze(true);
}

/* A bit for each way that holds the value. */
INLINE_VECTOR_CODE uint64_t ways_with(const __m256i *set, __m256i value, size_t vectors) {
    uint64_t ways = 0;
    for (size_t v = 0; v < vectors; v++)
        ways |= (uint64_t)lanes_of(_mm256_cmpeq_epi32(set[v], value)) << (v * LANES);
    return ways;
}

INLINE_VECTOR_CODE uint64_t oldest_ways(const __m256i *stamps, size_t vectors) {
    __m256i least = stamps[0];
    for (size_t v = 1; v < vectors; v++) least = _mm256_min_epu32(least, stamps[v]);
    least = _mm256_min_epu32(least, _mm256_permute2x128_si256(least, least, 1));
    least = _mm256_min_epu32(least, _mm256_shuffle_epi32(least, 0x4e));
    least = _mm256_min_epu32(least, _mm256_shuffle_epi32(least, 0xb1));
    return ways_with(stamps, least, vectors);
}

/* Where a line's set starts. */
INLINE_VECTOR_CODE size_t set_of(const struct model_level *level, uint32_t line, size_t vectors,
                                 bool power_of_two) {
    size_t set = power_of_two ? line & (level->sets - 1) : model_narrow_set(level, line);
    return set * vectors * LANES;
}

/* Finds a line that is not where its hint says, or else gives it the oldest way of its set. */
INLINE_VECTOR_CODE size_t find_or_fill(struct model *model, const uint32_t *line, size_t vectors,
                                       bool power_of_two) {
    const struct model_level *level = model->levels;
    size_t place = set_of(level, *line, vectors, power_of_two);
    uint64_t ways =
        ways_with((__m256i *)(level->low + place), _mm256_set1_epi32((int)*line), vectors);
    if (!ways) {
        ways = oldest_ways((__m256i *)(model->stamps + place), vectors);
        list.origins[list.count] = list.origins[line - list.lines];
        list.lines[list.count++] = *line;
    }
    place += _tzcnt_u64(ways);
    level->low[place] = *line;
    model->hints[(uint16_t)*line] = place;
    return place;
}

INLINE_VECTOR_CODE void first_pass_shaped(struct model *model, size_t vectors, bool power_of_two) {
    uint32_t *held = model->levels[0].low, *stamps = model->stamps, clock = model->clock;
    uint32_t *end = list.lines + list.count;
    /* Repeating the last line changes nothing, and makes whole groups. */
    _mm256_storeu_si256((void *)end, _mm256_set1_epi32(list.count ? (int)end[-1] : 0));
    list.count = 0;
    for (const uint32_t *group = list.lines; group < end; group += LANES) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            size_t place = model->hints[(uint16_t)group[lane]];
            if (__builtin_expect(held[place] != group[lane], 0))
                place = find_or_fill(model, group + lane, vectors, power_of_two);
            stamps[place] = ++clock;
        }
    }
    model->clock = clock;
}

/* Puts each set of L1 in order, with stamps that go by position and so stay true in either form. */
static void sort_first_level(struct model *model) {
    const struct model_level *level = model->levels;
    for (size_t set = 0; set < level->sets; set++) {
        uint32_t *lines = level->low + set * level->stride;
        uint32_t *stamps = model->stamps + set * level->stride;
        for (uint32_t way = 0; way < level->ways; way++) {
            uint32_t latest = way;
            for (uint32_t other = way; other < level->ways; other++)
                if (stamps[other] > stamps[latest]) latest = other;
            uint32_t line = lines[latest];
            lines[latest] = lines[way];
            stamps[latest] = stamps[way];
            lines[way] = line;
            stamps[way] = level->ways - way;
        }
    }
    model->clock = level->ways;
    for (size_t i = 0; i < MODEL_FILTER_SIZE; i++) model->latest[i] = 0;
}

/* Makes a line the latest of its set. Returns 0 if it was missing. */
INLINE_VECTOR_CODE uint32_t touch(__m256i *set, const uint32_t *line, size_t vectors,
                                  uint64_t last_way) {
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    __m256i incoming = _mm256_set1_epi32((int)*line);
    uint64_t found = ways_with(set, incoming, vectors);
    size_t way = _tzcnt_u64(found | last_way);
    if (vectors == 1) {
        *set =
            _mm256_blend_epi32(_mm256_permutevar8x32_epi32(*set, load(shifts[way])), incoming, 1);
        return found;
    }
    const int32_t *mask = way_masks + SIM_MAX_WAYS - 1 - way;
    for (size_t v = 0; v < vectors; v++) {
        __m256i rotated = _mm256_permutevar8x32_epi32(set[v], rotation);
        set[v] = _mm256_blendv_epi8(set[v], _mm256_blend_epi32(rotated, incoming, 1),
                                    load(mask + v * LANES));
        incoming = rotated;
    }
    return vectors > 4 ? found != 0 : found;
}

INLINE_VECTOR_CODE void pass_shaped(struct model *model, int index, size_t vectors,
                                    bool power_of_two) {
    if (index == 0 && model->stamped) {
        first_pass_shaped(model, vectors, power_of_two);
        return;
    }
    const struct model_level level = model->levels[index];
    const uint64_t last_way = 1ULL << (level.ways - 1);
    enum { AHEAD = 24 }; /* the outer levels outgrow the host's own caches */
    for (size_t i = 0, count = list.count; i < count; i++) {
        if (index > 0 && i + AHEAD < count)
            __builtin_prefetch(level.low +
                               set_of(&level, list.lines[i + AHEAD], vectors, power_of_two));
        uint32_t *set = level.low + set_of(&level, list.lines[i], vectors, power_of_two);
        list.verdicts[i] = touch((__m256i *)set, list.lines + i, vectors, last_way);
    }
    squeeze(false);
}

/* The common shapes each get a loop of their own. */
VECTOR_CODE static void pass(struct model *model, int index) {
    const struct model_level *level = &model->levels[index];
    size_t vectors = level->stride / LANES;
    bool power_of_two = (level->sets & (level->sets - 1)) == 0;
    if (vectors == 1 && power_of_two)
        pass_shaped(model, index, 1, true);
    else if (vectors == 2 && power_of_two)
        pass_shaped(model, index, 2, true);
    else
        pass_shaped(model, index, vectors, false);
}

static size_t count_accesses(void) {
    size_t accesses = list.count;
    for (size_t i = 1; list.straddled && i < list.count; i++)
        accesses -= list.origins[i] == list.origins[i - 1];
    return accesses;
}

/* Changing form costs a sort, so it is not considered often. */
static void choose_form(struct model *model, size_t lines, size_t misses) {
    enum { PATIENCE = 8, LINES_PER_MISS = 14 };
    const struct model_level *level = model->levels;
    model->recent_lines += lines;
    model->recent_misses += misses;
    if (model->recent_lines < (uint64_t)PATIENCE * level->sets * level->ways * level->ways) return;
    bool stamped = model->recent_misses * LINES_PER_MISS < model->recent_lines;
    if (model->stamped && !stamped) sort_first_level(model);
    model->stamped = stamped;
    model->recent_lines = model->recent_misses = 0;
}

bool model_vectors_run(struct model *model, const uint64_t *records, size_t count,
                       uint64_t *misses) {
    bool narrow_enough = list_records(records, count);
    if (!narrow_enough || model->clock > UINT32_MAX - 2 * CAPACITY) sort_first_level(model);
    if (!narrow_enough) return false;
    if (!model->stamped) filter(model);
    for (int level = 0; level < SIM_LEVELS; level++) {
        pass(model, level);
        misses[level] += count_accesses();
        if (level == 0) choose_form(model, count, list.count);
    }
    return true;
}

#else

bool model_vectors_init(struct model *model) {
    (void)model;
    return false;
}

bool model_vectors_run(struct model *model, const uint64_t *records, size_t count,
                       uint64_t *misses) {
    (void)model, (void)records, (void)count, (void)misses;
    return false;
}

#endif
