#include "counters/sim/model/group.h"

#include "counters/sim/model/cpu/costs.h"

#ifdef __x86_64__

#include "counters/sim/model/avx512.h"

INLINE __m512i gather(const uint32_t *table, __mmask16 lanes, __m512i indexes) {
    return _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), lanes, indexes, table,
                                       sizeof *table);
}

/* The lower halves of sixteen 64-bit values. */
INLINE __m512i lower_halves(__m512i front, __m512i back) {
    return _mm512_permutex2var_epi32(front, _mm512_slli_epi32(lane_numbers(), 1), back);
}

/* 1 + the leaf of each 2 MiB range, or 0 unless the directory has it at the first try. */
INLINE __m256i leaves_of(const struct pages *pages, __m256i ranges) {
    __m512i slots = _mm512_i32gather_epi64(ranges & _mm256_set1_epi32(DIRECTORY_SLOTS - 1),
                                           pages->directory, sizeof *pages->directory);
    __mmask8 found =
        _mm512_cmpeq_epi64_mask(_mm512_srli_epi64(slots, 16), _mm512_cvtepu32_epi64(ranges));
    return _mm512_maskz_cvtepi64_epi32(found, slots) & _mm256_set1_epi32(UINT16_MAX);
}

VECTOR_CODE static size_t avx512_translate(struct group *group, size_t first,
                                           const struct pages *pages, const struct batch *batch) {
    for (size_t i = first, count = group->count; i < count; i += LANES) {
        __mmask16 lanes = first_lanes(count - i);
        __m512i origins =
            lower_halves(load(group->misses + i), load(group->misses + i + LANES / 2));
        __m512i records = _mm512_srli_epi32(origins & each(UINT16_MAX), 1);
        __m512i high = gather(batch->high, lanes, records);
        __m512i low = moved_lows(batch->stack, gather(batch->low, lanes, records), high);
        low = _mm512_add_epi32(low, _mm512_slli_epi32(origins & each(1), SIM_LINE_BITS));

        __m512i ranges = _mm512_slli_epi32(high & each(UINT16_MAX), 32 - HUGE_PAGE_BITS) |
                         _mm512_srli_epi32(low, HUGE_PAGE_BITS);
        __m512i leaves = _mm512_inserti64x4(
            _mm512_castsi256_si512(leaves_of(pages, _mm512_castsi512_si256(ranges))),
            leaves_of(pages, _mm512_extracti64x4_epi64(ranges, 1)), 1);
        __m512i tags = _mm512_slli_epi32(leaves, LEAF_TAG_SHIFT) |
                       (_mm512_srli_epi32(low, SIM_LINE_BITS) & each((1 << LEAF_TAG_SHIFT) - 1));
        __m512i entries =
            gather(pages->leaves[0], _mm512_mask_test_epi32_mask(lanes, leaves, leaves),
                   _mm512_sub_epi32(_mm512_srli_epi32(tags, PAGE_BITS - SIM_LINE_BITS),
                                    each(PAGES_PER_LEAF)));
        _mm512_storeu_si512(group->pages + i, entries);
        _mm512_storeu_si512(group->tags + i, tags | (entries & each(PAGE_GENERATION)));
        _mm512_storeu_si512(group->highs + i, high);
        __mmask16 absent = _mm512_mask_testn_epi32_mask(lanes, entries, each(PAGE_PRESENT));
        if (absent) return i + __builtin_ctz(absent);
    }
    return group->count;
}

INLINE void store_costs(struct miss *misses, __m256i costs, __mmask8 lanes) {
    _Static_assert(sizeof *misses == 8 && offsetof(struct miss, cost) == 4, "its third word");
    __m512i priced = _mm512_mask_mov_epi16(load(misses), 0x44444444,
                                           _mm512_slli_epi64(_mm512_cvtepu32_epi64(costs), 32));
    _mm512_mask_storeu_epi64(misses, lanes, priced);
}

VECTOR_CODE static void avx512_price_l2_hits(struct group *group, uint32_t last_line) {
    __m512i earlier = each(last_line);
    for (size_t i = 0, count = group->count; i < count; i += LANES) {
        __m512i lines = (load(group->pages + i) & each(PAGE_FRAME)) |
                        (load(group->tags + i) & each(LINES_PER_PAGE - 1));
        __m512i steps = _mm512_sub_epi32(lines, _mm512_alignr_epi32(lines, earlier, LANES - 1));
        __mmask16 chained = _mm512_test_epi32_mask(load(group->highs + i), each(HIGH_CHAINED));
        __mmask16 waits = _mm512_mask_cmpgt_epu32_mask(chained, _mm512_abs_epi32(steps), each(1));
        __m512i costs = _mm512_mask_mov_epi32(each(TRANSFER_L2), waits, each(LATENCY_L2));
        __mmask16 lanes = first_lanes(count - i);
        store_costs(group->misses + i, _mm512_castsi512_si256(costs), (__mmask8)lanes);
        store_costs(group->misses + i + LANES / 2, _mm512_extracti64x4_epi64(costs, 1),
                    lanes >> LANES / 2);
        _mm512_storeu_si512(group->frame_lines + i, lines);
        earlier = lines;
    }
}

#endif

size_t group_translate(struct group *restrict group, size_t first, const struct pages *pages,
                       const struct batch *batch, enum model_vectors vectors) {
#ifdef __x86_64__
    if (vectors == MODEL_AVX512) return avx512_translate(group, first, pages, batch);
#endif
    (void)vectors;
    const struct miss *misses = group->misses;
    size_t i = first;
    for (size_t count = group->count; i < count; i++) {
        struct physical_line line = pages_look_up(pages, batch_address(batch, misses[i].origin));
        group->highs[i] = batch->high[misses[i].origin / 2];
        if (!(line.page & PAGE_PRESENT)) break;
        group->pages[i] = line.page;
        group->tags[i] = line.tag;
    }
    return i;
}

void group_price_l2_hits(struct group *restrict group, uint32_t last_line,
                         enum model_vectors vectors) {
#ifdef __x86_64__
    if (vectors == MODEL_AVX512) {
        avx512_price_l2_hits(group, last_line);
        return;
    }
#endif
    (void)vectors;
    struct miss *misses = group->misses;
    for (size_t i = 0, count = group->count; i < count; i++) {
        uint32_t line = group->frame_lines[i] = frame_line(group_line(group, i));
        uint32_t waits = group->highs[i] / HIGH_CHAINED & (line - last_line + 1 > 2);
        misses[i].cost = TRANSFER_L2 + waits * (LATENCY_L2 - TRANSFER_L2);
        last_line = line;
    }
}
