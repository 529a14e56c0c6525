/* Uses AVX2, POPCNT and BMI, but neither pext nor pdep, which are slow before Zen 3. */
#include "counters/sim/model/steps.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE VECTOR_CODE __attribute__((always_inline)) static inline

enum { LANES = 8, ALL_LANES = 0xff };

/* For each set of lanes, the permutation that moves them to the front, with 4 bits for a lane. */
#define MOVE(set, lane)                                                                            \
    (((set) >> (lane)&1U) * (lane) << 4 * __builtin_popcount((set) % (1U << (lane))))
#define SET(set)                                                                                   \
    MOVE(set, 1) | MOVE(set, 2) | MOVE(set, 3) | MOVE(set, 4) | MOVE(set, 5) | MOVE(set, 6) |      \
        MOVE(set, 7)
#define SETS_4(set) SET(set), SET((set) + 1), SET((set) + 2), SET((set) + 3)
#define SETS_16(set) SETS_4(set), SETS_4((set) + 4), SETS_4((set) + 8), SETS_4((set) + 12)
#define SETS_64(set) SETS_16(set), SETS_16((set) + 16), SETS_16((set) + 32), SETS_16((set) + 48)
static const uint32_t compressions[] = {SETS_64(0), SETS_64(64), SETS_64(128), SETS_64(192)};

/* From entry SIM_MAX_WAYS - 1 - N on, this selects ways 0 to N. */
static const int32_t way_masks[2 * SIM_MAX_WAYS] = {[0 ... SIM_MAX_WAYS - 1] = -1};

INLINE __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

INLINE void store(void *to, __m256i value) {
    _mm256_storeu_si256(to, value);
}

INLINE __m256i each(uint32_t value) {
    return _mm256_set1_epi32((int)value);
}

INLINE __m256i lane_numbers(void) {
    return _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
}

INLINE unsigned equal_lanes(__m256i one, __m256i other) {
    return _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(one, other)));
}

INLINE unsigned first_lanes(size_t count) {
    return count < LANES ? (1U << count) - 1 : ALL_LANES;
}

INLINE void store_lanes(uint32_t *to, unsigned lanes, __m256i values) {
    __m256i order =
        _mm256_srlv_epi32(each(compressions[lanes]), _mm256_slli_epi32(lane_numbers(), 2));
    store(to, _mm256_permutevar8x32_epi32(values, order));
}

INLINE __m256 load_halves(const uint64_t *front, const uint64_t *back) {
    return _mm256_castsi256_ps(_mm256_loadu2_m128i((const void *)back, (const void *)front));
}

VECTOR_CODE void avx2_take_records(struct batch *batch, uint64_t *slots, size_t count) {
    const __m256i zero = _mm256_setzero_si256();
    size_t records = 0;
    uint8_t *used_slots = batch->used_slots;
#pragma GCC unroll 4
    for (uint64_t *end = slots + count; slots < end; slots += LANES) {
        __m256 first = load_halves(slots, slots + 4), second = load_halves(slots + 2, slots + 6);
        store(slots, zero);
        store(slots + LANES / 2, zero);
        __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
        __m256i high = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd));
        unsigned used = equal_lanes(low | high, zero) ^ ALL_LANES;
        __m256i order =
            _mm256_srlv_epi32(each(compressions[used]), _mm256_slli_epi32(lane_numbers(), 2));
        store(batch->low + records, _mm256_permutevar8x32_epi32(low, order));
        store(batch->high + records, _mm256_permutevar8x32_epi32(high, order));
        records += _mm_popcnt_u64(used);
        *used_slots++ = used;
    }
    batch->record_count = records;
}

INLINE __m256i keys_of(__m256i low, __m256i high) {
    __m256i hash = _mm256_slli_epi32(_mm256_mullo_epi16(high, each(KEY_FACTOR)), 16);
    return _mm256_add_epi32(_mm256_srli_epi32(low, SIM_LINE_BITS), hash);
}

/* Lists the first lines of the `wanted` lanes, each followed by its second if that differs. */
INLINE size_t list_pairs(struct batch *batch, size_t lines, __m256i firsts, __m256i seconds,
                         size_t record, unsigned wanted) {
    for (int lane = 0; lane < LANES; lane++) {
        uint32_t first = ((__v8su)firsts)[lane], second = ((__v8su)seconds)[lane];
        batch->keys[lines] = first;
        batch->keys[lines + 1] = second;
        batch->origins[lines] = 2 * (record + lane);
        batch->origins[lines + 1] = 2 * (record + lane) + 1;
        lines += (wanted >> lane & 1) << (first != second);
    }
    return lines;
}

/* In each lane, the key from so many lanes before. `earlier` has the eight keys before these. */
#define KEYS_BEFORE(earlier, keys, lanes)                                                          \
    _mm256_alignr_epi8(keys, _mm256_permute2x128_si256(earlier, keys, 0x21), 16 - 4 * (lanes))

/* The lanes whose key is that of the lane before; or of the one before that, with a key of another
 * offset in between. */
INLINE unsigned plain_repeats(__m256i earlier, __m256i keys) {
    __m256i last = KEYS_BEFORE(earlier, keys, 1), before_last = KEYS_BEFORE(earlier, keys, 2);
    __m256i rival =
        _mm256_cmpeq_epi32(_mm256_slli_epi32(keys ^ last, 32 - 6), _mm256_setzero_si256());
    return equal_lanes(keys, _mm256_blendv_epi8(before_last, last, rival));
}

enum repeats { KEEP_REPEATS, DROP_PLAIN_REPEATS };

INLINE void list_lines(struct batch *batch, enum repeats repeats) {
    /* AVX2 compares only signed numbers, so both sides are offset by 2^31. */
    const __m256i stack_first = each(batch->stack.first ^ 1U << 31);
    const __m256i stack_span = each(batch->stack.span ^ 1U << 31),
                  stack_shift = each(batch->stack.shift);
    const __m256i reaches = _mm256_sub_epi32(
        _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)record_sizes)), each(1));
    __m256i origins = _mm256_slli_epi32(lane_numbers(), 1), chained = _mm256_setzero_si256();
    __m256i earlier = _mm256_setzero_si256();
    size_t count = batch->record_count, lines = 0, prefetches = 0;
    unsigned undecided = 3; /* the lanes for which `earlier` is not what was listed last */
    store(batch->high + count, _mm256_setzero_si256());
    for (size_t i = 0; i < count; i += LANES) {
        __m256i low = load(batch->low + i), high = load(batch->high + i);
        __m256i middle = _mm256_slli_epi32(high, 16) | _mm256_srli_epi32(low, 16);
        __m256i in_stack = _mm256_cmpgt_epi32(stack_span, _mm256_sub_epi32(middle, stack_first));
        low = _mm256_sub_epi32(low, in_stack & stack_shift);
        __m256i last = _mm256_add_epi32(
            low, _mm256_permutevar8x32_epi32(reaches, _mm256_srli_epi32(high, HIGH_TAG_SHIFT)));
        __m256i prefetch = _mm256_cmpeq_epi32(high & each(HIGH_KIND), each(HIGH_KIND));
        __m256i keys = keys_of(low, high);
        if (__builtin_expect(_mm256_testz_si256((low ^ last) | prefetch, each(SIM_LINE)) &&
                                 i + LANES <= count,
                             1)) {
            unsigned kept = repeats == KEEP_REPEATS
                                ? ALL_LANES
                                : (plain_repeats(earlier, keys) ^ ALL_LANES) | undecided;
            __m256i order =
                _mm256_srlv_epi32(each(compressions[kept]), _mm256_slli_epi32(lane_numbers(), 2));
            store(batch->keys + lines, _mm256_permutevar8x32_epi32(keys, order));
            store(batch->origins + lines, _mm256_permutevar8x32_epi32(origins, order));
            lines += _mm_popcnt_u64(kept);
            undecided = 0;
        } else {
            unsigned lanes = _mm256_movemask_ps(_mm256_castsi256_ps(prefetch));
            unsigned wanted =
                first_lanes(count - i) & (batch->plays_prefetches ? ALL_LANES : ~lanes);
            lines = list_pairs(batch, lines, keys, keys_of(last, high), i, wanted);
            prefetches += _mm_popcnt_u32(lanes);
            high = _mm256_andnot_si256(prefetch, high);
            undecided = 3;
        }
        __m256i stays = _mm256_cmpeq_epi32(keys, KEYS_BEFORE(earlier, keys, 1));
        chained = _mm256_add_epi32(chained, _mm256_andnot_si256(stays, high & each(HIGH_CHAINED)));
        earlier = keys;
        origins = _mm256_add_epi32(origins, each(2 * LANES));
    }
    batch->line_count = lines;
    batch->prefetch_count = prefetches;
    batch->chain_steps = 0;
    for (int lane = 0; lane < LANES; lane++)
        batch->chain_steps += ((__v8su)chained)[lane] / HIGH_CHAINED;
}

VECTOR_CODE void avx2_list_lines(struct batch *batch) {
    list_lines(batch, KEEP_REPEATS);
}

VECTOR_CODE void avx2_list_changes(struct batch *batch, uint32_t latest[LINES_PER_PAGE]) {
    list_lines(batch, DROP_PLAIN_REPEATS);
    size_t count = batch->line_count, kept = 0;
    uint32_t *before = batch->scratch;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint32_t key = batch->keys[i];
        before[i] = latest[key % LINES_PER_PAGE];
        latest[key % LINES_PER_PAGE] = key;
    }
    for (size_t i = 0; i < count; i += LANES) {
        __m256i keys = load(batch->keys + i), origins = load(batch->origins + i);
        unsigned lanes = ~equal_lanes(keys, load(before + i)) & first_lanes(count - i);
        store_lanes(batch->keys + kept, lanes, keys);
        store_lanes(batch->origins + kept, lanes, origins);
        kept += _mm_popcnt_u32(lanes);
    }
    batch->line_count = kept;
}

/* Leaves in `found` two bits for the way that held each tag.
 *
 * The next lookup may be waiting for this set, so nothing here crosses a vector's halves or leaves
 * the vector registers. With a byte for each way, subtracting 1 marks the ways up to the hit. */
INLINE void touch_8(uint32_t *tags, struct lookups lookups, uint32_t *found) {
    const __m256i spread = _mm256_mullo_epi32(lane_numbers(), each(0x01010101));
#pragma GCC unroll 4
    for (size_t i = 0; i < lookups.count; i++) {
        __m256i *set = (__m256i *)tags + (lookups.sets[i] & lookups.set_mask);
        __m256i tag = each(lookups.tags[i]);
        __m256i front = _mm256_broadcastsi128_si256(((__m128i *)set)[0]);
        __m256i back = _mm256_broadcastsi128_si256(((__m128i *)set)[1]);
        __m256i hit =
            _mm256_packs_epi32(_mm256_cmpeq_epi32(front, tag), _mm256_cmpeq_epi32(back, tag));
        __m256i bytes = _mm256_packs_epi16(hit, hit);
        __m256i moving = _mm256_add_epi64(bytes, _mm256_set1_epi64x(-1));
        __m256i moved = _mm256_alignr_epi8(*set, _mm256_blend_epi32(front, tag, 0x0f), 12);
        *set = _mm256_blendv_epi8(*set, moved, _mm256_shuffle_epi8(moving, spread));
        found[i] = _mm256_movemask_epi8(hit);
    }
}

/* Leaves in `found` 1 for each tag that hit, and otherwise 0. */
INLINE void touch_wide(const struct cache *cache, struct lookups lookups, uint32_t *found,
                       size_t vectors) {
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    const uint64_t last_way = 1ULL << (cache->ways - 1), all_ways = 2 * last_way - 1;
    __m256i *tags = (__m256i *)cache->tags;
    for (size_t i = 0; i < lookups.count; i++) {
        __m256i *set = tags + (lookups.sets[i] & lookups.set_mask) * vectors;
        __m256i incoming = each(lookups.tags[i]);
        uint64_t hit = 0;
#pragma GCC unroll 2
        for (size_t v = 0; v < vectors; v++)
            hit |= (uint64_t)equal_lanes(set[v], incoming) << v * LANES;
        const int32_t *moving = way_masks + SIM_MAX_WAYS - 1 - _tzcnt_u64(hit | last_way);
#pragma GCC unroll 2
        for (size_t v = 0; v < vectors; v++) {
            __m256i rotated = _mm256_permutevar8x32_epi32(set[v], rotation);
            set[v] = _mm256_blendv_epi8(set[v], _mm256_blend_epi32(rotated, incoming, 1),
                                        load(moving + v * LANES));
            incoming = rotated;
        }
        found[i] = (hit & all_ways) != 0;
    }
}

VECTOR_CODE size_t avx2_look_up(const struct cache *cache, const struct lookups *list,
                                uint32_t *missed) {
    const struct lookups lookups = *list;
    if (cache->stride == LANES)
        touch_8(cache->tags, lookups, missed);
    else if (cache->stride == 2 * LANES)
        touch_wide(cache, lookups, missed, 2);
    else
        touch_wide(cache, lookups, missed, cache->stride / LANES);

    const __m256i ways = each(cache->stride == LANES ? (1U << 2 * cache->ways) - 1 : 1);
    __m256i indexes = lane_numbers();
    size_t count = 0;
    for (size_t i = 0; i < lookups.count; i += LANES) {
        unsigned lanes = equal_lanes(load(missed + i) & ways, _mm256_setzero_si256()) &
                         first_lanes(lookups.count - i);
        store_lanes(missed + count, lanes, indexes);
        count += _mm_popcnt_u32(lanes);
        indexes = _mm256_add_epi32(indexes, each(LANES));
    }
    return count;
}

#endif
