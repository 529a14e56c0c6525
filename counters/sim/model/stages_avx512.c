/* The stages of stages.h for AVX-512, with which a whole simulated run takes a tenth to a fifth
 * less time than with AVX2. They use only F, BW, CD, DQ and VL, which every such CPU since Skylake
 * has. */
#include "counters/sim/model/stages.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR_CODE                                                                                \
    __attribute__((target("avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi,bmi2,popcnt")))
#define INLINE VECTOR_CODE __attribute__((always_inline)) static inline

enum { LANES = 16, ALL_LANES = 0xffff };

INLINE __m512i load(const void *from) {
    return _mm512_loadu_si512(from);
}

INLINE __m512i each(uint32_t value) {
    return _mm512_set1_epi32((int)value);
}

INLINE __m512i lane_numbers(void) {
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

INLINE __mmask16 first_lanes(size_t count) {
    return count < LANES ? (1U << count) - 1 : ALL_LANES;
}

/* Compressing straight to memory, or with zeroing, is slow on Zen 4. */
INLINE void store_lanes(uint32_t *to, __mmask16 lanes, __m512i values) {
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(values, lanes, values));
}

/* moved_low, of each lane. */
INLINE __m512i moved_lows(struct stack_move stack, __m512i low, __m512i high) {
    __m512i middle = _mm512_slli_epi32(high, 16) | _mm512_srli_epi32(low, 16);
    __mmask16 in_stack =
        _mm512_cmplt_epu32_mask(_mm512_sub_epi32(middle, each(stack.first)), each(stack.span));
    return _mm512_mask_sub_epi32(low, in_stack, low, each(stack.shift));
}

/* Truth tables for vpternlogd are expressions in these. */
enum { A = 0xf0, B = 0xcc, C = 0xaa };

INLINE __m512i keys_of(__m512i low, __m512i high) {
    __m512i hash = _mm512_slli_epi32(_mm512_mullo_epi16(high, each(KEY_FACTOR)), 16);
    return _mm512_add_epi32(_mm512_srli_epi32(low, SIM_LINE_BITS), hash);
}

/* Lists the first lines of the `wanted` lanes, each followed by its second if that differs. */
INLINE size_t list_pairs(struct batch *batch, size_t lines, __m512i firsts, __m512i seconds,
                         __m512i origins, __mmask16 wanted) {
    __m512i order = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i first_flags = _mm512_movm_epi32(wanted);
    __m512i second_flags =
        _mm512_movm_epi32(_mm512_mask_cmpneq_epi32_mask(wanted, firsts, seconds));
    for (int half = 0; half < 2; half++, order = _mm512_add_epi32(order, each(LANES / 2))) {
        __mmask16 kept =
            _mm512_movepi32_mask(_mm512_permutex2var_epi32(first_flags, order, second_flags));
        store_lanes(batch->keys + lines, kept, _mm512_permutex2var_epi32(firsts, order, seconds));
        store_lanes(batch->origins + lines, kept,
                    _mm512_permutex2var_epi32(origins, order, origins | each(1)));
        lines += _mm_popcnt_u32(kept);
    }
    return lines;
}

VECTOR_CODE void avx512_list_lines(struct batch *batch) {
    const struct stack_move stack = batch->stack;
    const __m512i reaches = _mm512_sub_epi32(
        _mm512_cvtepu8_epi32(_mm_broadcastq_epi64(_mm_loadl_epi64((const void *)record_sizes))),
        each(1));
    const __m512i even = _mm512_slli_epi32(lane_numbers(), 1), odd = even | each(1);
    const struct record_halves *records = batch->records;
    __m512i origins = even;
    __m512i earlier = _mm512_setzero_si512();
    size_t count = batch->record_count, lines = 0, chained = 0, hint_count = 0, other_hints = 0;
    for (size_t i = 0; i < count; i += LANES) {
        __m512i front = load(records + i), back = load(records + i + LANES / 2);
        __m512i high = _mm512_permutex2var_epi32(front, odd, back);
        __m512i low = moved_lows(stack, _mm512_permutex2var_epi32(front, even, back), high);
        __m512i last = _mm512_add_epi32(
            low, _mm512_permutexvar_epi32(_mm512_srli_epi32(high, HIGH_TAG_SHIFT), reaches));
        __mmask16 straddle = _mm512_test_epi32_mask(low ^ last, each(SIM_LINE));
        __mmask16 hints = _mm512_testn_epi32_mask(~high, each(HIGH_KIND));
        __m512i keys = keys_of(low, high);
        if (__builtin_expect(_kortestz_mask16_u8(straddle, hints) && i + LANES <= count, 1)) {
            _mm512_storeu_si512(batch->keys + lines, keys);
            _mm512_storeu_si512(batch->origins + lines, origins);
            lines += LANES;
        } else {
            __mmask16 real = first_lanes(count - i), accesses = real & ~hints;
            __mmask16 others = _mm512_mask_cmpneq_epi32_mask(real & hints, high & each(HIGH_SIZE),
                                                             each(HIGH_PREFETCH));
            lines = list_pairs(batch, lines, keys, keys_of(last, high), origins,
                               batch->plays_prefetches ? real & ~others : accesses);
            hint_count += _mm_popcnt_u32(real & hints);
            other_hints |= others;
            high = _mm512_maskz_mov_epi32(accesses, high);
        }
        __mmask16 moves_on =
            _mm512_cmpneq_epi32_mask(keys, _mm512_alignr_epi32(keys, earlier, LANES - 1));
        uint16_t chains = _mm512_mask_test_epi32_mask(moves_on, high, each(HIGH_CHAINED));
        __builtin_memcpy(batch->chained + i / 8, &chains, sizeof chains);
        chained += _mm_popcnt_u32(chains);
        earlier = keys;
        origins = _mm512_add_epi32(origins, each(2 * LANES));
    }
    batch->line_count = lines;
    batch->hint_count = hint_count;
    batch->has_other_hints = other_hints;
    batch->chained_lines = chained;
}

/* avx512_list_changes compares each key with the last earlier one that has the same offset in a
 * page, which is a key's lower 6 bits. It takes 32 keys in a round, and keeps `latest` in four
 * registers. A subset of the round's keys is a 32-bit mask. Each lane builds the mask of the
 * earlier keys with its offset, by ANDing one mask for each bit of that, and vplzcntd then finds
 * the last. */
enum { ROUND = 2 * LANES, OFFSET_BITS = 6, PLANES = 8 };

/* For each 64 keys, six 64-bit masks: the keys that have each bit of the offset. */
VECTOR_CODE static void split_into_bit_planes(const uint32_t *keys, size_t count,
                                              uint32_t *planes) {
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i offset = each(LINES_PER_PAGE - 1);
    for (const uint32_t *end = keys + count; keys < end; keys += 2 * ROUND, planes += 2 * PLANES) {
        __m512i front = _mm512_packus_epi32(load(keys) & offset, load(keys + LANES) & offset);
        __m512i back =
            _mm512_packus_epi32(load(keys + ROUND) & offset, load(keys + ROUND + LANES) & offset);
        __m512i bytes = _mm512_permutexvar_epi32(order, _mm512_packus_epi16(front, back));
#pragma GCC unroll 6
        for (size_t bit = 0; bit < OFFSET_BITS; bit++) {
            uint64_t plane = _mm512_test_epi8_mask(bytes, _mm512_set1_epi8((char)(1 << bit)));
            __builtin_memcpy(planes + 2 * bit, &plane, sizeof plane);
        }
    }
}

struct round {
    __m512i reversed[2]; /* its keys, the last first */
    __m512i by_low;      /* in lane N, the mask of the keys whose offset ends in the 4 bits N */
    __m512i by_top;      /* the same for the upper 2 bits of the offset */
};

/* In each lane, the last of a set of keys, or `otherwise` if the set is empty. */
INLINE __m512i last_of(const struct round *round, __m512i set, __m512i otherwise) {
    __m512i last =
        _mm512_permutex2var_epi32(round->reversed[0], _mm512_lzcnt_epi32(set), round->reversed[1]);
    return _mm512_mask_mov_epi32(otherwise, _mm512_test_epi32_mask(set, set), last);
}

/* All ones in the lanes whose number lacks the bit. */
INLINE __m512i lanes_without(int bit) {
    return _mm512_sub_epi32(_mm512_srli_epi32(lane_numbers(), bit) & each(1), each(1));
}

/* Keeps in each lane the keys for which this bit of the offset is that of the lane's number. */
INLINE __m512i narrow(__m512i set, int bit, uint32_t plane) {
    return _mm512_ternarylogic_epi32(set, lanes_without(bit), each(plane), A & (B ^ C));
}

/* The lanes whose key differs from the last before it with the same offset. `earlier` has in each
 * lane the keys of the round that come before it. */
INLINE __mmask16 changes(const struct round *round, const __m512i latest[4], __m512i keys,
                         __m512i earlier) {
    __m512i at_start = _mm512_mask_mov_epi32(_mm512_permutex2var_epi32(latest[0], keys, latest[1]),
                                             _mm512_test_epi32_mask(keys, each(2 * LANES)),
                                             _mm512_permutex2var_epi32(latest[2], keys, latest[3]));
    __m512i rivals = _mm512_ternarylogic_epi32(
        _mm512_permutexvar_epi32(keys, round->by_low),
        _mm512_permutexvar_epi32(_mm512_srli_epi32(keys, 4), round->by_top), earlier, A & B & C);
    return _mm512_cmpneq_epi32_mask(keys, last_of(round, rivals, at_start));
}

INLINE size_t keep_lines(struct batch *batch, size_t kept, size_t from, __m512i keys,
                         __mmask16 lanes) {
    store_lanes(batch->origins + kept, lanes, load(batch->origins + from));
    store_lanes(batch->keys + kept, lanes, keys);
    return kept + _mm_popcnt_u64(_cvtmask16_u32(lanes));
}

VECTOR_CODE void avx512_list_changes(struct batch *batch, uint32_t saved[LINES_PER_PAGE]) {
    avx512_list_lines(batch);
    size_t count = batch->line_count, kept = 0;
    if (count == 0) return;
    /* Repeats of the last key fill the last round, and are dropped. */
    __m512i filler = each(batch->keys[count - 1]);
    _mm512_storeu_si512(batch->keys + count, filler);
    _mm512_storeu_si512(batch->keys + count + LANES, filler);
    split_into_bit_planes(batch->keys, count, batch->scratch);

    const __m512i reverse = lane_numbers() ^ each(LANES - 1);
    const __m512i before_front =
        _mm512_sub_epi32(_mm512_sllv_epi32(each(1), lane_numbers()), each(1));
    const __m512i before_back = _mm512_slli_epi32(before_front, LANES) | each(ALL_LANES);
    __m512i latest[4] = {load(saved), load(saved + 16), load(saved + 32), load(saved + 48)};
    for (size_t i = 0; i < count; i += ROUND) {
        const uint32_t *planes = batch->scratch + i / ROUND / 2 * 2 * PLANES + i / ROUND % 2;
        __m512i front = load(batch->keys + i), back = load(batch->keys + i + LANES);
        struct round round = {
            {_mm512_permutexvar_epi32(reverse, back), _mm512_permutexvar_epi32(reverse, front)},
            narrow(narrow(narrow(lanes_without(0) ^ each(planes[0]), 1, planes[2]), 2, planes[4]),
                   3, planes[6]),
            narrow(lanes_without(0) ^ each(planes[8]), 1, planes[10])};
        kept = keep_lines(batch, kept, i, front, changes(&round, latest, front, before_front));
        kept = keep_lines(batch, kept, i + LANES, back, changes(&round, latest, back, before_back));

        __m512i bit4 = each(planes[8]), bit5 = each(planes[10]);
        latest[0] = last_of(
            &round, _mm512_ternarylogic_epi32(round.by_low, bit5, bit4, A & ~B & ~C), latest[0]);
        latest[1] = last_of(&round, _mm512_ternarylogic_epi32(round.by_low, bit5, bit4, A & ~B & C),
                            latest[1]);
        latest[2] = last_of(&round, _mm512_ternarylogic_epi32(round.by_low, bit5, bit4, A & B & ~C),
                            latest[2]);
        latest[3] = last_of(&round, _mm512_ternarylogic_epi32(round.by_low, bit5, bit4, A & B & C),
                            latest[3]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) _mm512_storeu_si512(saved + i * LANES, latest[i]);
    batch->line_count = kept;
}

/* The ways up to the first that hit, or all if none did. Left to itself, the compiler would take
 * the mask through a general register, and the set's next lookup would wait for that. */
INLINE __mmask16 ways_up_to(__mmask16 hit) {
    __mmask16 moving;
    __asm__("kaddw %1, %2, %0\n\tkxorw %1, %0, %0"
            : "=&k"(moving)
            : "k"(hit), "k"((__mmask16)ALL_LANES));
    return moving;
}

/* Both leave in `found` a bit for the way that held each tag. */
INLINE void touch_8(uint32_t *tags, struct lookups lookups, uint32_t *found) {
#pragma GCC unroll 4
    for (size_t i = 0; i < lookups.count; i++) {
        __m256i *set = (__m256i *)tags + (lookups.sets[i] & lookups.set_mask);
        __m256i old = *set, tag = _mm256_set1_epi32((int)lookups.tags[i]);
        __mmask16 hit = _mm256_cmpeq_epi32_mask(old, tag);
        *set = _mm256_mask_alignr_epi32(old, (__mmask8)ways_up_to(hit), old, tag, 7);
        found[i] = _cvtmask16_u32(hit);
    }
}

INLINE void touch_16(uint32_t *tags, struct lookups lookups, uint32_t *found) {
#pragma GCC unroll 4
    for (size_t i = 0; i < lookups.count; i++) {
        __m512i *set = (__m512i *)tags + (lookups.sets[i] & lookups.set_mask);
        __m512i old = *set, tag = each(lookups.tags[i]);
        __mmask16 hit = _mm512_cmpeq_epi32_mask(old, tag);
        *set = _mm512_mask_alignr_epi32(old, ways_up_to(hit), old, tag, LANES - 1);
        found[i] = _cvtmask16_u32(hit);
    }
}

VECTOR_CODE size_t avx512_look_up(const struct cache *cache, const struct lookups *list,
                                  uint32_t *missed) {
    const struct lookups lookups = *list;
    if (cache->stride > LANES) return avx2_look_up(cache, list, missed);
    if (cache->stride == LANES)
        touch_16(cache->tags, lookups, missed);
    else
        touch_8(cache->tags, lookups, missed);

    const __m512i ways = each((1U << cache->ways) - 1);
    __m512i indexes = lane_numbers();
    size_t count = 0;
    for (size_t i = 0; i < lookups.count; i += LANES) {
        __mmask16 lanes =
            _mm512_mask_testn_epi32_mask(first_lanes(lookups.count - i), load(missed + i), ways);
        store_lanes(missed + count, lanes, indexes);
        count += _mm_popcnt_u32(lanes);
        indexes = _mm512_add_epi32(indexes, each(LANES));
    }
    return count;
}

#endif
