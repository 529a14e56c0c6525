/* For code that uses AVX2, POPCNT and BMI. It uses neither pext nor pdep, which are slow before
 * Zen 3, nor vpgatherdd, which Intel's microcode against Downfall has made slow. */
#pragma once

#include <immintrin.h>

#include "counters/sim/model/batch.h"

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE VECTOR_CODE __attribute__((always_inline)) static inline

enum { LANES = 8, ALL_LANES = 0xff };

/* For each set of lanes, their numbers, in a byte each. */
extern const uint64_t lanes_of_set[ALL_LANES + 1];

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

/* The lanes whose top bit is set. */
INLINE size_t marked_lanes(__m256i marks) {
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(marks));
}

INLINE size_t equal_lanes(__m256i one, __m256i other) {
    return marked_lanes(_mm256_cmpeq_epi32(one, other));
}

INLINE size_t first_lanes(size_t count) {
    return count < LANES ? (1U << count) - 1 : ALL_LANES;
}

/* The numbers of these lanes, which are also the permutation that moves them to the front. */
INLINE __m256i numbers_of(size_t lanes) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&lanes_of_set[lanes]));
}

/* In each lane, the value of the lane before. `earlier` has the eight values before these. */
INLINE __m256i lanes_before(__m256i earlier, __m256i values) {
    return _mm256_alignr_epi8(values, _mm256_permute2x128_si256(earlier, values, 0x21), 12);
}

INLINE uint32_t sum_of_lanes(__m256i values) {
    __m128i sums =
        _mm_add_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
    sums = _mm_add_epi32(sums, _mm_unpackhi_epi64(sums, sums));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_srli_epi64(sums, 32)));
}

/* Lane N of vector N, for each N. Broadcasts from memory and blends need no shuffle unit. */
INLINE __m256i diagonal(const __m256i vectors[LANES]) {
    __m256i front = _mm256_blend_epi32(_mm256_blend_epi32(vectors[0], vectors[1], 0x02),
                                       _mm256_blend_epi32(vectors[2], vectors[3], 0x08), 0x0c);
    __m256i back = _mm256_blend_epi32(_mm256_blend_epi32(vectors[4], vectors[5], 0x20),
                                      _mm256_blend_epi32(vectors[6], vectors[7], 0x80), 0xc0);
    return _mm256_blend_epi32(front, back, 0xf0);
}

/* The lower and the upper halves of eight 64-bit values. */
struct halves {
    __m256i low, high;
};

INLINE struct halves load_halves(const void *from) {
    const __m128i *pairs = from;
    __m256 first =
        _mm256_castsi256_ps(_mm256_set_m128i(_mm_loadu_si128(pairs + 2), _mm_loadu_si128(pairs)));
    __m256 second = _mm256_castsi256_ps(
        _mm256_set_m128i(_mm_loadu_si128(pairs + 3), _mm_loadu_si128(pairs + 1)));
    return (struct halves){_mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88)),
                           _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd))};
}

/* Bits 16 to 47 of each lane's address. */
INLINE __m256i middles_of(__m256i low, __m256i high) {
    const __m128i swap = _mm_setr_epi8(2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13);
    return _mm256_shuffle_epi8(_mm256_blend_epi16(low, high, 0x55), _mm256_set_m128i(swap, swap));
}

/* moved_low, of each lane. AVX2 compares only signed numbers, so both sides are offset by 2^31. */
INLINE __m256i moved_lows(struct stack_move stack, __m256i low, __m256i high) {
    __m256i offsets = _mm256_sub_epi32(middles_of(low, high), each(stack.first ^ 1U << 31));
    __m256i in_stack = _mm256_cmpgt_epi32(each(stack.span ^ 1U << 31), offsets);
    return _mm256_sub_epi32(low, in_stack & each(stack.shift));
}

/* Puts eight tags, in turn, into a direct-mapped table of 64, each in the place that the lower 6
 * bits of its `sets` give. Returns what each replaced. */
INLINE __m256i exchange(uint32_t table[64], const uint32_t *sets, const uint32_t *tags) {
    __m256i replaced[LANES];
    uint64_t set_bits = 6;
    __asm__("" : "+r"(set_bits)); /* a constant would turn each bzhi into a mov and an and */
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++) {
        uint64_t set = sets[lane];
        __asm__("" : "+r"(set)); /* or it would be copied, to widen it */
        uint32_t tag =
            __builtin_constant_p(tags == sets) && tags == sets ? (uint32_t)set : tags[lane];
        uint32_t *place = table + _bzhi_u64(set, set_bits);
        replaced[lane] = each(*place);
        __asm__("" : "+x"(replaced[lane])); /* or the value would come through a register */
        *place = tag;
    }
    return diagonal(replaced);
}
