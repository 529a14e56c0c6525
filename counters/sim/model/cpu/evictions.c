#include "counters/sim/model/cpu/evictions.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* The lines with one offset in their pages that are to be evicted. */
struct doomed_lines {
    uint32_t keys[EVICTIONS_PER_OFFSET]; /* by line_key; 0 where unused */
    uint32_t count;
    uint32_t flushed; /* a bit for each key. The others were only streamed to. */
};

static uint32_t matches_of(const struct doomed_lines *lines, uint32_t key) {
#ifdef __SSE2__
    _Static_assert(sizeof lines->keys == sizeof(__m128i), "the keys are one vector");
    __m128i equal =
        _mm_cmpeq_epi32(_mm_loadu_si128((const void *)lines->keys), _mm_set1_epi32((int)key));
    return (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(equal));
#else
    uint32_t matches = 0;
#pragma GCC unroll 4
    for (int i = 0; i < EVICTIONS_PER_OFFSET; i++)
        matches |= (uint32_t)(lines->keys[i] == key) << i;
    return matches;
#endif
}

/* A store to a line that was streamed to is taken to fill the same write buffer, so it does not end
 * the batch. */
void evictions_collect(struct evictions *restrict evictions, struct batch *restrict batch) {
    struct doomed_lines by_offset[LINES_PER_PAGE] = {0};
    size_t i, count = 0;
    for (i = 0; i < batch->record_count; i++) {
        uint32_t high = batch->records[i].high;
        uint32_t key = line_key(moved_low(batch->stack, batch->records[i].low, high), high);
        struct doomed_lines *lines = &by_offset[key % LINES_PER_PAGE];
        bool stores = kind_of(high) == RECORD_STORE;
        if (stores && !lines->flushed) continue;
        uint32_t matches = matches_of(lines, key);
        if (!is_hint(high, HINT_FLUSH) && !is_hint(high, HINT_STREAMED)) {
            if (matches && count && (!stores || (matches & lines->flushed))) break;
            continue;
        }
        if (!matches) {
            if (lines->count == EVICTIONS_PER_OFFSET) break;
            matches = 1U << lines->count;
            lines->keys[lines->count++] = key;
            evictions->records[count++] = (uint16_t)i;
        }
        if (is_hint(high, HINT_FLUSH)) lines->flushed |= matches;
    }
    evictions->count = count;
    batch->record_count = i;
}

static void evict(struct model_thread *thread, uint64_t address) {
    struct core_caches *caches = thread->caches;
    const struct cache *llc = &thread->process->llc;
    struct pages *pages = &thread->process->pages;
    struct physical_line line = pages_look_up(pages, address);
    if (!(line.page & PAGE_PRESENT)) line = pages_translate(pages, address);
    cache_evict(&caches->l1, l1_set_of(thread, address), line_key(address, address >> 32));
    caches->latest[address / SIM_LINE % LINES_PER_PAGE] = 0;
    cache_evict(&caches->l2, cache_set(&caches->l2, frame_line(line)), line.tag);
    cache_evict(llc, cache_set(llc, llc_line(line)), line.tag);
}

bool evictions_apply(const struct evictions *evictions, struct model_thread *thread) {
    for (size_t i = 0; i < evictions->count; i++)
        evict(thread, batch_address(&thread->batch, 2 * evictions->records[i]));
    return evictions->count > 0;
}
