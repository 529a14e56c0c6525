#include "counters/sim/model/breakdown/group.h"

#ifdef __x86_64__
#include "counters/sim/model/avx2.h"

_Static_assert((int)STRETCH_LANES == LANES, "a group has room for whole vectors");

typedef uint32_t words __attribute__((vector_size(32)));

INLINE words load_words(const uint32_t *from) {
    return (words)load(from);
}

INLINE void store_words(uint32_t *to, words value) {
    store(to, (__m256i)value);
}

VECTOR_CODE size_t avx2_find_stretches(struct stretch_group *group, const uint64_t *path, size_t at,
                                       size_t end) {
    uint32_t offsets[GROUP_WORDS + 1];
    uint8_t marks[GROUP_WORDS / LANES];
    size_t count = group->count, length = 0;
    for (; at + length + LANES <= end; length += LANES) {
        words word = (words)load_halves(path + at + length).low;
        words next = (words)load_halves(path + at + length + 1).low;
        if (!_mm256_testz_si256((__m256i)word, each(PATH_CYCLES))) break;
        marks[length / LANES] =
            ALL_LANES ^ equal_lanes((__m256i)(next & ~(uint32_t)PATH_ENDS_STRETCH),
                                    (__m256i)(word + (uint32_t)sizeof(struct block)));
        store_words(offsets + length, word & -(uint32_t)sizeof(struct block));
    }
    offsets[length] = offset_of_block((uint32_t)path[at + length]);
    for (size_t i = 0; i < length; i += LANES, at += LANES) {
        size_t ends = marks[i / LANES];
        __m256i lanes = numbers_of(ends);
        store(group->lasts + count, _mm256_permutevar8x32_epi32(load(offsets + i), lanes));
        store(group->firsts + count + 1, _mm256_permutevar8x32_epi32(load(offsets + i + 1), lanes));
        store_words(group->last_indexes + count, (words)lanes + (uint32_t)at);
        count += _mm_popcnt_u64(ends);
    }
    group->count = count;
    return plain_find_stretches(group, path, at, end);
}

/* Word N of each of eight structs of four words, for each N. */
struct columns {
    words of[4];
};

INLINE struct columns load_columns(const char *base, const uint32_t *offsets) {
    __m256i rows[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        rows[i] = _mm256_set_m128i(_mm_loadu_si128((const void *)(base + offsets[i + 4])),
                                   _mm_loadu_si128((const void *)(base + offsets[i])));
    __m256i low[] = {_mm256_unpacklo_epi32(rows[0], rows[1]),
                     _mm256_unpacklo_epi32(rows[2], rows[3])};
    __m256i high[] = {_mm256_unpackhi_epi32(rows[0], rows[1]),
                      _mm256_unpackhi_epi32(rows[2], rows[3])};
    return (struct columns){{(words)_mm256_unpacklo_epi64(low[0], low[1]),
                             (words)_mm256_unpackhi_epi64(low[0], low[1]),
                             (words)_mm256_unpacklo_epi64(high[0], high[1]),
                             (words)_mm256_unpackhi_epi64(high[0], high[1])}};
}

/* Takes a byte of marks for each vector. Lists are made in a pass of their own, since a load may
 * have to wait until the address of each earlier store is known. */
INLINE void list_marked(struct stretch_list *list, const uint8_t *marks, size_t end) {
    size_t count = 0;
    for (size_t i = 0; i < end; i += LANES) {
        size_t lanes = marks[i / LANES] & first_lanes(end - i);
        store_words(list->indexes + count, (words)numbers_of(lanes) + (uint32_t)i);
        count += _mm_popcnt_u64(lanes);
    }
    list->count = count;
}

INLINE void find_unfetched(struct stretch_group *group, const struct fetcher *fetcher,
                           const uint32_t *bytes) {
    uint8_t marks[STRETCH_ROOM / LANES];
    for (size_t i = 0, count = group->count; i < count; i += LANES) {
        __m256i present[LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            present[lane] = each(presence_at(fetcher, bytes[i + lane]));
            __asm__("" : "+x"(present[lane])); /* or the value would come through a register */
        }
        words lines = load_words(group->sums[STRETCH_LINES] + i);
        __m256i absent = ~(__m256i)((words)diagonal(present) >>
                                    load_words(group->starts + i) / SIM_LINE % LINES_PER_BYTE);
        absent = _mm256_sllv_epi32(absent, (__m256i)(32 - lines));
        size_t fetched =
            equal_lanes(absent | _mm256_cmpgt_epi32((__m256i)lines, each(LINES_AT_ONCE)),
                        _mm256_setzero_si256());
        marks[i / LANES] = ALL_LANES ^ fetched;
    }
    list_marked(&group->unfetched, marks, group->count);
}

VECTOR_CODE void avx2_describe_stretches(struct stretch_group *group, const void *blocks,
                                         const struct fetcher *fetcher) {
    size_t count = group->count;
    uint8_t marks[STRETCH_ROOM / LANES];
    uint32_t bytes[STRETCH_ROOM]; /* of the fetcher's bitmap */
    for (size_t i = 0; i < count; i += LANES) {
        /* The second half of the last block is followed by the sums up to its end. */
        struct columns first = load_columns(blocks, group->firsts + i);
        struct columns last =
            load_columns((const char *)blocks + offsetof(struct block, address), group->lasts + i);
        words start = first.of[2], end = last.of[0] + (last.of[1] & UINT16_MAX);
        words kind = last.of[1] >> 16;
        words slots = last.of[2] - first.of[0], branches = last.of[3] - first.of[1];
        words issue = (slots % SUM_OF_PAUSES + (ISSUE_WIDTH - 1)) / ISSUE_WIDTH;
        store_words(group->starts + i, start);
        store_words(group->ends + i, end);
        store_words(group->kinds + i, kind);
        store(group->sums[STRETCH_WORK] + i,
              _mm256_max_epu32((__m256i)issue, (__m256i)(branches / SUM_OF_CHAIN)));
        store_words(group->sums[STRETCH_BRANCHES] + i, branches % SUM_OF_CHAIN);
        store_words(group->sums[STRETCH_PAUSES] + i, slots / SUM_OF_PAUSES);
        store_words(group->sums[STRETCH_LINES] + i,
                    (end - (start & -SIM_LINE) + (SIM_LINE - 1)) / SIM_LINE);
        store_words(bytes + i, start / SIM_LINE % CODE_LINES / LINES_PER_BYTE);
        __m256i links =
            _mm256_sllv_epi32(each(CALLING_KINDS | 1 << BLOCK_RETURN), (__m256i)(31 - kind));
        marks[i / LANES] = marked_lanes(links);
    }
    list_marked(&group->calls_and_returns, marks, count);
    group->starts[count] = block_of(blocks, group->firsts[count])->address;
    find_unfetched(group, fetcher, bytes);

    words totals[STRETCH_SUMS] = {0};
    for (int sum = 0; sum < STRETCH_SUMS; sum++) store(group->sums[sum] + count, each(0));
    for (size_t i = 0; i < count; i += LANES)
#pragma GCC unroll 4
        for (int sum = 0; sum < STRETCH_SUMS; sum++)
            totals[sum] += load_words(group->sums[sum] + i);
#pragma GCC unroll 4
    for (int sum = 0; sum < STRETCH_SUMS; sum++)
        group->totals[sum] = sum_of_lanes((__m256i)totals[sum]);
}

/* The compiler would turn a multiplication by a constant into many shifts and additions. */
INLINE words factor_of(uint32_t value) {
    words factor = (words)each(value);
    __asm__("" : "+x"(factor));
    return factor;
}

INLINE words keys_of(int table, words hash) {
    return hash >> KEY_TABLE_BITS | (uint32_t)table << (32 - KEY_TABLE_BITS);
}

VECTOR_CODE void avx2_hash_stretches(struct stretch_group *group) {
    size_t count = group->count;
    words mixer = factor_of(hash_mixer);
    for (size_t i = 0; i < count; i += LANES) {
        words target =
            load_words(group->starts + i + 1) * mixer &
            (words)_mm256_cmpgt_epi32(load(group->kinds + i), each(BLOCK_INDIRECT_JUMP - 1));
        words passed = (load_words(group->lasts + i) - load_words(group->firsts + i)) /
                       (uint32_t)sizeof(struct block);
        store_words(group->outcomes + i,
                    passed % OUTCOME_BLOCKS +
                        (target >> (32 - OUTCOME_TARGET_BITS)) * OUTCOME_BLOCKS);
        words footprint = (load_words(group->ends + i) + target) * mixer;
        store_words(histories_of(group, 0) + i + 1, footprint ^ footprint >> 16);
        store_words(group->keys[0] + i, keys_of(0, load_words(group->starts + i) * mixer));
    }
#pragma GCC unroll 4
    for (int table = 1, span = 1; table < PREDICTOR_TABLES; table++, span *= HISTORY_GROWTH) {
        words factor = factor_of(history_factor(table));
        for (size_t i = 0; i < count; i += LANES) {
            const uint32_t *shorter = histories_of(group, table - 1) + i;
            words history = load_words(shorter);
#pragma GCC unroll 8
            for (int part = 1; part < HISTORY_GROWTH; part++)
                history = history * factor + load_words(shorter - (ptrdiff_t)part * span);
            store_words(histories_of(group, table) + i, history);
            store_words(group->keys[table] + i,
                        keys_of(table, (history + load_words(group->starts + i)) * mixer));
        }
    }
}
#endif
