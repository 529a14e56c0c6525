/* A batch goes through one level at a time, and only what missed goes on, which gives the same
 * result as playing one access at a time. Hits and misses can't be predicted, so the loops have no
 * branch. Only L1 has a second form, with stamps, for the many programs that seldom miss it: there
 * a hit costs one comparison and one store. */
#include "counters/sim/valgrind/tool/model_vectors.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE_VECTOR_CODE VECTOR_CODE __attribute__((always_inline)) static inline

enum {
    LANES = MODEL_LANES,
    ALL_LANES = (1 << LANES) - 1,
    LINE_SHIFT = MODEL_CLASS_BITS + SIM_LINE_BITS
};

/* Loops look as far as this beyond the count. */
enum { AHEAD = 3 * LANES, CAPACITY = 2 * MODEL_BATCH + AHEAD };

/* The lines that are still in play, each with an origin that only one access's lines share. */
static struct {
    uint32_t lines[CAPACITY], origins[CAPACITY];
    uint32_t hits[CAPACITY]; /* 0 where the line missed the level that it last went through */
    size_t count;
} __attribute__((aligned(64))) list;

/* For each set of lanes, the permutation that moves them to the front. */
static uint8_t squeezes[1 << LANES][LANES];

/* From entry SIM_MAX_WAYS - 1 - N on, this selects ways 0 to N. */
static const int32_t way_masks[2 * SIM_MAX_WAYS] = {[0 ... SIM_MAX_WAYS - 1] = -1};

bool model_vectors_init(struct model *model) {
    for (unsigned lanes = 0; lanes < 1 << LANES; lanes++)
        for (unsigned rest = lanes, to = 0; rest; rest &= rest - 1)
            squeezes[lanes][to++] = __builtin_ctz(rest);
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

INLINE_VECTOR_CODE void store(void *to, __m256i value) {
    _mm256_storeu_si256(to, value);
}

/* The lower halves of eight words, in the order 0, 1, 4, 5, 2, 3, 6, 7. */
INLINE_VECTOR_CODE __m256i lower_halves(__m256i first, __m256i second) {
    return _mm256_castps_si256(
        _mm256_shuffle_ps(_mm256_castsi256_ps(first), _mm256_castsi256_ps(second), 0x88));
}

INLINE_VECTOR_CODE __m256i widen(const uint8_t *bytes) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes));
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

/* `reaches` has what each class adds to a record to make it that of the access's last byte. */
INLINE_VECTOR_CODE bool any_straddles(__m256i records, __m256i reaches) {
    __m256i ends = _mm256_add_epi32(records, _mm256_permutevar8x32_epi32(reaches, records));
    return !_mm256_testz_si256(records ^ ends, _mm256_set1_epi32(1 << LINE_SHIFT));
}

/* The lines that the last two accesses show to be the latest of their sets already. They would hit,
 * and change nothing. Lines that differ in `set_bits` are in different sets of L1. */
INLINE_VECTOR_CODE unsigned repeated_lanes(__m256i earlier, __m256i lines, __m256i set_bits) {
    __m256i middle = _mm256_permute2x128_si256(earlier, lines, 0x21);
    __m256i last = _mm256_alignr_epi8(lines, middle, 12);
    __m256i before_last = _mm256_alignr_epi8(lines, middle, 8);
    __m256i rival = _mm256_cmpeq_epi32((lines ^ last) & set_bits, _mm256_setzero_si256());
    return lanes_of(_mm256_cmpeq_epi32(lines, _mm256_blendv_epi8(before_last, last, rival)));
}

/* False if a line has an upper half. */
VECTOR_CODE static bool list_records(const uint64_t *records, size_t record_count, uint32_t sets) {
    const __m256i set_bits = _mm256_set1_epi32((int)((sets & -sets) - 1));
    const __m256i reaches = _mm256_slli_epi32(
        _mm256_sub_epi32(widen(model_class_sizes), _mm256_set1_epi32(1)), MODEL_CLASS_BITS);
    __m256i all_records = _mm256_setzero_si256(), earlier = _mm256_setzero_si256();
    __m256i origins = _mm256_setr_epi32(-8, -7, -6, -5, -4, -3, -2, -1);
    uint64_t all_lines = 0;
    size_t count = 0, i = 0;
    for (; i + LANES <= record_count; i += LANES) {
        origins = _mm256_add_epi32(origins, _mm256_set1_epi32(LANES));
        __m256i first = load(records + i), second = load(records + i + LANES / 2);
        if (__builtin_expect(any_straddles(lower_halves(first, second), reaches), 0)) {
            for (size_t at = i; at < i + LANES; at++)
                all_lines |= list_record(&count, records[at], at);
            earlier = _mm256_setzero_si256();
            continue;
        }
        all_records |= first | second;
        __m256i lines =
            _mm256_permute4x64_epi64(lower_halves(_mm256_srli_epi64(first, LINE_SHIFT),
                                                  _mm256_srli_epi64(second, LINE_SHIFT)),
                                     0xd8);
        unsigned kept = repeated_lanes(earlier, lines, set_bits) ^ ALL_LANES;
        store(list.lines + count, _mm256_permutevar8x32_epi32(lines, widen(squeezes[kept])));
        store(list.origins + count, origins);
        count += __builtin_popcount(kept);
        earlier = lines;
    }
    for (; i < record_count; i++) all_lines |= list_record(&count, records[i], i);
    list.count = count;
    __m256i upper = _mm256_srli_epi64(all_records, LINE_SHIFT + 32);
    return all_lines >> 32 == 0 && _mm256_testz_si256(upper, upper);
}

VECTOR_CODE static void keep_misses(void) {
    size_t count = list.count, kept = 0;
    store(list.hits + count, _mm256_set1_epi32(1));
    for (size_t i = 0; i < count; i += LANES) {
        unsigned lanes = lanes_of(_mm256_cmpeq_epi32(load(list.hits + i), _mm256_setzero_si256()));
        __m256i order = widen(squeezes[lanes]);
        store(list.lines + kept, _mm256_permutevar8x32_epi32(load(list.lines + i), order));
        store(list.origins + kept, _mm256_permutevar8x32_epi32(load(list.origins + i), order));
        kept += __builtin_popcount(lanes);
    }
    list.count = kept;
}

/* Two lines of one access are one miss. */
VECTOR_CODE static size_t count_accesses(void) {
    size_t accesses = 0;
    store(list.origins + list.count, _mm256_set1_epi32(-1));
    for (size_t i = 0; i < list.count; i += LANES) {
        __m256i twins = _mm256_cmpeq_epi32(load(list.origins + i), load(list.origins + i + 1));
        accesses += __builtin_popcount(lanes_of(twins) ^ ALL_LANES);
    }
    return accesses;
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
    store(end, _mm256_set1_epi32(list.count ? (int)end[-1] : 0));
    list.count = 0;
    for (const uint32_t *group = list.lines; group < end; group += LANES) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            size_t place = model->hints[(uint16_t)group[lane]];
            if (__builtin_expect(held[place] != group[lane], 0))
                place = find_or_fill(model, group + lane, vectors, power_of_two);
            __asm__("" : "+r"(place)); /* keeps the compiler from scaling it in each branch */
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
}

/* For a level of one vector: gives each way the byte of its number, and spare lanes none. */
INLINE_VECTOR_CODE __m256i way_bytes(uint32_t ways) {
    __m256i numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_mullo_epi32(numbers, _mm256_set1_epi32(0x01010101)) |
           _mm256_cmpgt_epi32(numbers, _mm256_set1_epi32((int)ways - 1));
}

/* Both make a line the latest of its set, and return 0 if it was missing.
 *
 * The next access may be waiting for this set, so nothing here crosses a vector's halves or leaves
 * the vector registers. With a byte for each way, subtracting 1 marks the ways up to the hit. */
INLINE_VECTOR_CODE uint32_t touch_vector(__m256i *set, __m256i line, __m256i spread) {
    __m256i front = _mm256_broadcastsi128_si256(((__m128i *)set)[0]);
    __m256i back = _mm256_broadcastsi128_si256(((__m128i *)set)[1]);
    __m256i found =
        _mm256_packs_epi32(_mm256_cmpeq_epi32(front, line), _mm256_cmpeq_epi32(back, line));
    __m256i moving = _mm256_add_epi64(_mm256_packs_epi16(found, found), _mm256_set1_epi64x(-1));
    __m256i moved = _mm256_alignr_epi8(*set, _mm256_blend_epi32(front, line, 0x0f), 12);
    *set = _mm256_blendv_epi8(*set, moved, _mm256_shuffle_epi8(moving, spread));
    return _mm256_movemask_epi8(found);
}

INLINE_VECTOR_CODE uint32_t touch_vectors(__m256i *set, __m256i line, uint32_t ways,
                                          size_t vectors) {
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    uint64_t found = ways_with(set, line, vectors);
    const int32_t *mask = way_masks + SIM_MAX_WAYS - 1 - _tzcnt_u64(found | 1ULL << (ways - 1));
    __m256i incoming = line;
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
    const __m256i spread = way_bytes(level.ways);
    size_t count = list.count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (vectors > 1 && index > 0) /* such levels outgrow the host's own caches */
            __builtin_prefetch(level.low +
                               set_of(&level, list.lines[i + AHEAD], vectors, power_of_two));
        __m256i *set = (void *)(level.low + set_of(&level, list.lines[i], vectors, power_of_two));
        __m256i line = _mm256_castps_si256(_mm256_broadcast_ss((const void *)(list.lines + i)));
        list.hits[i] = vectors == 1 ? touch_vector(set, line, spread)
                                    : touch_vectors(set, line, level.ways, vectors);
    }
    keep_misses();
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

/* Changing form costs a sort, so it is not considered often. */
static void choose_form(struct model *model, size_t lines, size_t misses) {
    enum { PATIENCE = 8, LINES_PER_MISS = 24 };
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
    bool narrow_enough = list_records(records, count, model->levels[0].sets);
    if (!narrow_enough || model->clock > UINT32_MAX - 2 * CAPACITY) sort_first_level(model);
    if (!narrow_enough) return false;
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
