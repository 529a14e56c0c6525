#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/cpu/miss_group.h"

#ifdef __x86_64__

#include "counters/sim/model/avx2.h"

/* Each table is read in a loop of its own, so that the real CPU's misses on it overlap. */

/* Leaves in `pages` the number of each miss's 2 MiB range, and in `tags` its line in that. */
INLINE void split_addresses(struct miss_group *group, const struct batch *batch) {
    const struct stack_move stack = batch->stack;
    const struct record_halves *records = batch->records;
    const struct miss *misses = group->misses;
    for (size_t i = 0, count = group->count; i < count; i += LANES) {
        __m256i lows[LANES], highs[LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t record = (size_t)misses[i + lane].origin / 2;
            lows[lane] = each(records[record].low);
            highs[lane] = each(records[record].high);
        }
        __m256i high = diagonal(highs), second = load_halves(misses + i).low & each(1);
        __m256i low = _mm256_add_epi32(moved_lows(stack, diagonal(lows), high),
                                       _mm256_slli_epi32(second, SIM_LINE_BITS));
        store(group->highs + i, high);
        store(group->pages + i, _mm256_slli_epi32(high & each(UINT16_MAX), 32 - HUGE_PAGE_BITS) |
                                    _mm256_srli_epi32(low, HUGE_PAGE_BITS));
        store(group->tags + i,
              _mm256_srli_epi32(low, SIM_LINE_BITS) & each((1 << LEAF_TAG_SHIFT) - 1));
    }
}

/* Puts each range's leaf into its tag, or 0 unless the directory has it at the first try. */
INLINE void find_leaves(struct miss_group *group, const struct pages *pages) {
    for (size_t i = 0, count = group->count; i < count; i += LANES) {
        __m256i lows[LANES], ranges[LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            const char *slot =
                (const char *)&pages->directory[group->pages[i + lane] % DIRECTORY_SLOTS];
            int low, range;
            __builtin_memcpy(&low, slot, sizeof low);
            __builtin_memcpy(&range, slot + 2, sizeof range);
            lows[lane] = _mm256_set1_epi32(low);
            ranges[lane] = _mm256_set1_epi32(range);
        }
        __m256i found = _mm256_cmpeq_epi32(diagonal(ranges), load(group->pages + i));
        __m256i leaves = diagonal(lows) & each(UINT16_MAX) & found;
        store(group->tags + i, load(group->tags + i) | _mm256_slli_epi32(leaves, LEAF_TAG_SHIFT));
    }
}

VECTOR_CODE bool avx2_find_pages(struct miss_group *group, const struct pages *pages,
                                 const struct batch *batch) {
    split_addresses(group, batch);
    find_leaves(group, pages);
    size_t absent = 0;
    for (size_t i = 0, count = group->count; i < count; i += LANES) {
        __m256i entries[LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            entries[lane] = each(pages->entries[(size_t)group->tags[i + lane] / LINES_PER_PAGE]);
        __m256i entry = diagonal(entries);
        store(group->pages + i, entry);
        store(group->tags + i, load(group->tags + i) | (entry & each(PAGE_GENERATION)));
        absent |= equal_lanes(entry & each(PAGE_PRESENT), _mm256_setzero_si256()) &
                  first_lanes(count - i);
    }
    return !absent;
}

/* `costs` has one in every 64 bits, in the place that it has in struct miss. */
INLINE void store_costs(struct miss *misses, __m256i costs) {
    _Static_assert(sizeof *misses == 8 && offsetof(struct miss, cost) == 4,
                   "the blend replaces the third 16-bit word");
    store(misses, _mm256_blend_epi16(load(misses), costs, 0x44));
}

/* It also prices some misses of the next group, which then prices them again. */
VECTOR_CODE void avx2_price_l2_hits(struct miss_group *group, uint32_t last_line) {
    struct miss *misses = group->misses;
    __m256i earlier = each(last_line);
    for (size_t i = 0, count = group->count; i < count; i += LANES) {
        __m256i lines = (load(group->pages + i) & each(PAGE_FRAME)) |
                        (load(group->tags + i) & each(LINES_PER_PAGE - 1));
        __m256i steps = _mm256_abs_epi32(_mm256_sub_epi32(lines, lanes_before(earlier, lines)));
        __m256i chained = _mm256_srai_epi32(
            _mm256_slli_epi32(load(group->highs + i), __builtin_clz(HIGH_CHAINED)), 31);
        __m256i waits = chained & _mm256_cmpgt_epi32(steps, each(1));
        __m256i costs = _mm256_permute4x64_epi64(
            _mm256_add_epi32(each(TRANSFER_L2), waits & each(LATENCY_L2 - TRANSFER_L2)), 0xd8);
        store_costs(misses + i, _mm256_unpacklo_epi32(costs, costs));
        store_costs(misses + i + LANES / 2, _mm256_unpackhi_epi32(costs, costs));
        store(group->frame_lines + i, lines);
        earlier = lines;
    }
}

INLINE __m256i if_huge(__m256i pages, __m256i huge, __m256i otherwise) {
    return _mm256_castps_si256(_mm256_blendv_ps(
        _mm256_castsi256_ps(otherwise), _mm256_castsi256_ps(huge), _mm256_castsi256_ps(pages)));
}

VECTOR_CODE size_t avx2_play_first_tlb(struct miss_group *group, uint32_t tlb[FIRST_TLB_ENTRIES],
                                       uint32_t *missed) {
    size_t count = group->count, found = 0;
    for (size_t i = 0; i < count; i += LANES) {
        __m256i pages = load(group->pages + i), tags = load(group->tags + i);
        __m256i leaves = _mm256_srli_epi32(tags & each(PAGE_FIRST_GENERATION - 1), LEAF_TAG_SHIFT);
        store(group->tlb_sets + i, if_huge(pages, leaves, _mm256_srli_epi32(pages, 6)));
        store(group->tlb_tags + i,
              if_huge(pages, leaves | each(page_huge), _mm256_srli_epi32(tags, 6)));
    }
    /* Repeats of the last entry fill the last vector, and hit. */
    store(group->tlb_sets + count, each(group->tlb_sets[count - 1]));
    store(group->tlb_tags + count, each(group->tlb_tags[count - 1]));
    __m256i index = _mm256_setzero_si256();
    for (size_t i = 0; i < count; i += LANES) {
        __m256i replaced = exchange(tlb, group->tlb_sets + i, group->tlb_tags + i);
        size_t lanes = equal_lanes(replaced, load(group->tlb_tags + i)) ^ ALL_LANES;
        store(missed + found, numbers_of(lanes) | index);
        found += _mm_popcnt_u64(lanes);
        index = _mm256_add_epi32(index, each(LANES));
    }
    return found;
}

#endif
