#include "counters/sim/model/stages.h"

/* Without `latest`, every line is listed. */
static inline size_t list_line(struct batch *batch, size_t lines, uint32_t key, uint32_t origin,
                               uint32_t *latest) {
    batch->keys[lines] = key;
    batch->origins[lines] = origin;
    if (!latest) return lines + 1;
    uint32_t before = latest[key % LINES_PER_PAGE];
    latest[key % LINES_PER_PAGE] = key;
    return lines + (key != before);
}

__attribute__((always_inline)) static inline void list_lines(struct batch *batch,
                                                             uint32_t *latest) {
    const struct stack_move stack = batch->stack;
    size_t lines = 0, hints = 0, chained = 0;
    uint32_t last_key = 0;
    batch->has_other_hints = false;
    for (size_t i = 0, count = batch->record_count; i < count; i++) {
        uint32_t high = batch->records[i].high, low = moved_low(stack, batch->records[i].low, high);
        uint32_t key = line_key(low, high), chain = key != last_key ? high & HIGH_CHAINED : 0;
        last_key = key;
        if (i % 8 == 0) batch->chained[i / 8] = 0;
        if (__builtin_expect(kind_of(high) == RECORD_HINT, 0)) {
            hints++;
            batch->has_other_hints |= !is_hint(high, HINT_PREFETCH);
            if (!batch->plays_prefetches || !is_hint(high, HINT_PREFETCH)) continue;
        } else {
            chained += chain;
            batch->chained[i / 8] |= chain / HIGH_CHAINED << i % 8;
        }
        lines = list_line(batch, lines, key, 2 * i, latest);
        if (__builtin_expect(low % SIM_LINE + size_of(high) > SIM_LINE, 0))
            lines = list_line(batch, lines, line_key(low + SIM_LINE, high), 2 * i + 1, latest);
    }
    batch->line_count = lines;
    batch->hint_count = hints;
    batch->chained_lines = chained / HIGH_CHAINED;
}

void plain_list_lines(struct batch *batch) {
    list_lines(batch, NULL);
}

__attribute__((nonnull)) void plain_list_changes(struct batch *batch,
                                                 uint32_t latest[LINES_PER_PAGE]) {
    list_lines(batch, latest);
}

static bool hits(uint32_t *set, uint32_t ways, uint32_t tag) {
    uint32_t moving = tag;
    for (uint32_t way = 0; way < ways; way++) {
        uint32_t found = set[way];
        set[way] = moving;
        if (found == tag) return true;
        moving = found;
    }
    return false;
}

size_t plain_look_up(const struct cache *cache, const struct lookups *list, uint32_t *missed) {
    const struct lookups lookups = *list;
    size_t count = 0;
    for (size_t i = 0; i < lookups.count; i++) {
        uint32_t *set = cache->tags + (size_t)(lookups.sets[i] & lookups.set_mask) * cache->stride;
        if (!hits(set, cache->ways, lookups.tags[i])) missed[count++] = i;
    }
    return count;
}

/* Moves bit N to the lowest bit of byte N. The product has a copy of `bits` at every seventh bit.
 */
static uint64_t spread_over_bytes(uint8_t bits) {
    _Static_assert(MISS_BITS <= 7, "copies of more bits would overlap");
    return bits * 0x0002040810204081ULL & 0x0101010101010101;
}

uint64_t plain_add_misses(struct batch *batch, uint64_t *counts) {
    enum { MOST_PER_BYTE = 255 };
    struct miss *miss = batch->misses, *end = miss + batch->miss_count;
    uint64_t cost = 0;
    while (miss < end) {
        uint64_t sums = 0; /* a byte for each bit of `counted` */
        for (struct miss *stop = end - miss > MOST_PER_BYTE ? miss + MOST_PER_BYTE : end;
             miss < stop; miss++) {
            if (__builtin_expect((miss[0].origin ^ miss[1].origin) < 2, 0) && miss + 1 < end)
                miss_absorb(miss + 1, miss);
            cost += miss->cost + miss->tlb_cost;
            sums += spread_over_bytes(miss->counted);
        }
        for (int bit = 0; bit < MISS_BITS; bit++, sums >>= 8)
            counts[count_of_miss_bit[bit]] += (uint8_t)sums;
    }
    return cost;
}
