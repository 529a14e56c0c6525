#include "counters/sim/model/stages.h"

#ifdef __x86_64__

#include "counters/sim/model/avx2.h"

/* Entry S of lanes_of_set has the numbers of the bits that are set in S, one in each byte. */
#define MOVE(set, lane)                                                                            \
    (((set) >> (lane)&1ULL) * (lane) << 8 * __builtin_popcount((set) % (1U << (lane))))
#define SET(set)                                                                                   \
    MOVE(set, 1) | MOVE(set, 2) | MOVE(set, 3) | MOVE(set, 4) | MOVE(set, 5) | MOVE(set, 6) |      \
        MOVE(set, 7)
#define SETS_4(set) SET(set), SET((set) + 1), SET((set) + 2), SET((set) + 3)
#define SETS_16(set) SETS_4(set), SETS_4((set) + 4), SETS_4((set) + 8), SETS_4((set) + 12)
#define SETS_64(set) SETS_16(set), SETS_16((set) + 16), SETS_16((set) + 32), SETS_16((set) + 48)
const uint64_t lanes_of_set[] = {SETS_64(0), SETS_64(64), SETS_64(128), SETS_64(192)};

/* From entry SIM_MAX_WAYS - 1 - N on, this selects ways 0 to N. */
static const int32_t way_masks[2 * SIM_MAX_WAYS] = {[0 ... SIM_MAX_WAYS - 1] = -1};

INLINE __m256i keys_of(__m256i low, __m256i middle) {
    __m256i hash = _mm256_mullo_epi16(middle, each((uint32_t)KEY_FACTOR << 16));
    return _mm256_add_epi32(_mm256_srli_epi32(low, SIM_LINE_BITS), hash);
}

/* Lists the first lines of the `wanted` lanes, each followed by its second if that differs. */
INLINE size_t list_pairs(struct batch *batch, size_t lines, __m256i firsts, __m256i seconds,
                         size_t record, size_t wanted) {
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

enum repeats { KEEP_REPEATS, DROP_REPEATS };

/* Eight records, as their lines. */
struct lines {
    __m256i high, first_keys, last_keys;
    __m256i hints;  /* all ones in the lanes of hints */
    __m256i stays;  /* all ones in the lanes that have the key of the lane before */
    size_t unusual; /* a bit for each lane that straddles two lines or is a hint */
};

INLINE struct lines lines_of(const struct record_halves *records, struct stack_move stack,
                             __m256i earlier_keys) {
    const __m256i reaches = _mm256_sub_epi8(
        _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)record_sizes)), _mm256_set1_epi8(1));
    struct halves halves = load_halves(records);
    __m256i high = halves.high, middle = middles_of(halves.low, high);
    __m256i low = moved_lows(stack, halves.low, high), keys = keys_of(low, middle);
    __m256i sort = _mm256_srli_epi32(high & each(HIGH_KIND | HIGH_SIZE), HIGH_TAG_SHIFT);
    __m256i reach = _mm256_shuffle_epi8(reaches, sort); /* only its lowest byte has meaning */
    __m256i last = _mm256_add_epi32(low, reach);
    __m256i hints = _mm256_cmpgt_epi32(sort, each((RECORD_HINT << TAG_KIND_SHIFT) - 1));
    return (struct lines){high,
                          keys,
                          keys_of(_mm256_add_epi32(low, reach & each(UINT8_MAX)), middle),
                          hints,
                          _mm256_cmpeq_epi32(keys, lanes_before(earlier_keys, keys)),
                          marked_lanes(_mm256_slli_epi32(low ^ last, 31 - SIM_LINE_BITS) | hints)};
}

/* Returns how many of the lanes in `accesses` are chained. */
INLINE size_t note_chained(struct batch *batch, size_t first, __m256i high, size_t accesses) {
    size_t chained =
        accesses & marked_lanes(_mm256_slli_epi32(high, 31 - __builtin_ctz(HIGH_CHAINED)));
    batch->chained[first / LANES] = (uint8_t)chained;
    return _mm_popcnt_u64(chained);
}

/* A repeat is a line that was also the last one listed. */
INLINE void list_lines(struct batch *batch, enum repeats repeats) {
    const struct stack_move stack = batch->stack;
    const struct record_halves *records = batch->records;
    __m256i earlier = _mm256_setzero_si256();
    size_t count = batch->record_count, listed = 0, chained = 0, hint_count = 0, other_hints = 0;
    for (size_t i = 0; i < count; i += LANES) {
        __m256i origin = each(2 * i);
        size_t unknown = 1; /* lane 0 is kept if it may not follow the line that was listed last */
        for (; i + LANES <= count; i += LANES, unknown = 0) {
            struct lines lines = lines_of(records + i, stack, earlier);
            if (lines.unusual) break;
            size_t moves = marked_lanes(lines.stays) ^ ALL_LANES;
            size_t kept = repeats == KEEP_REPEATS ? ALL_LANES : moves | unknown;
            __m256i order = numbers_of(kept);
            store(batch->keys + listed, _mm256_permutevar8x32_epi32(lines.first_keys, order));
            store(batch->origins + listed, _mm256_add_epi32(order, order) | origin);
            listed += _mm_popcnt_u64(kept);
            chained += note_chained(batch, i, lines.high, moves);
            earlier = lines.first_keys;
            origin = _mm256_add_epi32(origin, each(2 * LANES));
        }
        if (i == count) break;

        __asm__("" ::: "memory"); /* or the loop above would keep its vectors for the code below */
        struct lines lines = lines_of(records + i, stack, earlier);
        __m256i real = _mm256_cmpgt_epi32(each(count - i), lane_numbers());
        __m256i accesses = _mm256_andnot_si256(lines.hints, real);
        size_t hints = marked_lanes(lines.hints & real);
        size_t others = hints & ~equal_lanes(lines.high & each(HIGH_SIZE), each(HIGH_PREFETCH));
        listed = list_pairs(batch, listed, lines.first_keys, lines.last_keys, i,
                            marked_lanes(real) ^ (batch->plays_prefetches ? others : hints));
        hint_count += _mm_popcnt_u64(hints);
        other_hints |= others;
        chained += note_chained(batch, i, lines.high,
                                marked_lanes(_mm256_andnot_si256(lines.stays, accesses)));
        earlier = lines.first_keys;
    }
    batch->line_count = listed;
    batch->hint_count = hint_count;
    batch->has_other_hints = other_hints;
    batch->chained_lines = chained;
}

VECTOR_CODE void avx2_list_lines(struct batch *batch) {
    list_lines(batch, KEEP_REPEATS);
}

VECTOR_CODE void avx2_list_changes(struct batch *batch, uint32_t latest[LINES_PER_PAGE]) {
    list_lines(batch, DROP_REPEATS);
    size_t count = batch->line_count, kept = 0;
    if (count == 0) return;
    /* Repeats of the last key fill the last vector, and are dropped. */
    store(batch->keys + count, each(batch->keys[count - 1]));
    for (size_t i = 0; i < count; i += LANES) {
        __m256i replaced = exchange(latest, batch->keys + i, batch->keys + i);
        __m256i keys = load(batch->keys + i), origins = load(batch->origins + i);
        size_t lanes = equal_lanes(keys, replaced) ^ ALL_LANES;
        __m256i order = numbers_of(lanes);
        store(batch->keys + kept, _mm256_permutevar8x32_epi32(keys, order));
        store(batch->origins + kept, _mm256_permutevar8x32_epi32(origins, order));
        kept += _mm_popcnt_u64(lanes);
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
        for (size_t v = 0; v < vectors; v++) hit |= equal_lanes(set[v], incoming) << v * LANES;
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
    __m256i index = _mm256_setzero_si256();
    size_t count = 0;
    for (size_t i = 0; i < lookups.count; i += LANES) {
        size_t lanes = equal_lanes(load(missed + i) & ways, _mm256_setzero_si256()) &
                       first_lanes(lookups.count - i);
        store(missed + count, numbers_of(lanes) | index);
        count += _mm_popcnt_u64(lanes);
        index = _mm256_add_epi32(index, each(LANES));
    }
    return count;
}

VECTOR_CODE uint64_t avx2_add_misses(struct batch *batch, uint64_t *counts) {
    _Static_assert(offsetof(struct miss, cost) == 4 && offsetof(struct miss, tlb_cost) == 6 &&
                       offsetof(struct miss, counted) == 7,
                   "the loop reads these three from the upper half of a miss");
    const __m256i zero = _mm256_setzero_si256();
    struct miss *misses = batch->misses;
    size_t count = batch->miss_count;
    store(misses + count, zero);
    store(misses + count + LANES / 2, zero);
    __m256i costs = zero, sums[MISS_BITS] = {0};
    for (size_t i = 0; i < count; i += LANES) {
        struct halves halves = load_halves(misses + i);
        __m256i records = (halves.low ^ load_halves(misses + i + 1).low) & each(UINT16_MAX - 1);
        size_t shared = equal_lanes(records, zero) & first_lanes(count - 1 - i);
        if (__builtin_expect(shared != 0, 0)) {
            for (; shared; shared &= shared - 1) {
                struct miss *miss = misses + i + _tzcnt_u64(shared);
                miss_absorb(miss + 1, miss);
            }
            halves = load_halves(misses + i);
        }
        costs =
            _mm256_add_epi32(costs, _mm256_madd_epi16(halves.high & each(0xffffff), each(0x10001)));
        __m256i counted = _mm256_srli_epi32(halves.high, 24);
#pragma GCC unroll 8
        for (int bit = 0; bit < MISS_BITS; bit++)
            sums[bit] = _mm256_add_epi32(sums[bit], counted & each(1U << bit));
    }
#pragma GCC unroll 8
    for (int bit = 0; bit < MISS_BITS; bit++)
        counts[count_of_miss_bit[bit]] += sum_of_lanes(sums[bit]) >> bit;
    return sum_of_lanes(costs);
}

#endif
