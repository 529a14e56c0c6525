/* For code that uses AVX-512: only F, BW, CD, DQ and VL, which every such CPU since Skylake has. */
#pragma once

#include <immintrin.h>

#include "counters/sim/model/batch.h"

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
