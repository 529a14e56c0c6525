#include "counters/sim/model/steps.h"

void plain_take_records(struct batch *batch, uint64_t *slots, size_t count) {
    size_t records = 0;
    uint8_t *used_slots = batch->used_slots;
    for (uint64_t *end = slots + count; slots < end; slots += 8) {
        unsigned used = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            uint64_t slot = slots[i];
            slots[i] = 0;
            batch->low[records] = (uint32_t)slot;
            batch->high[records] = slot >> 32;
            records += slot != 0;
            used |= (slot != 0) << i;
        }
        *used_slots++ = used;
    }
    batch->record_count = records;
}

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
    size_t lines = 0, prefetches = 0, chained = 0;
    uint32_t last_key = 0;
    for (size_t i = 0, count = batch->record_count; i < count; i++) {
        uint32_t high = batch->high[i], low = moved_low(stack, batch->low[i], high);
        uint32_t key = line_key(low, high), step = key != last_key ? high & HIGH_CHAINED : 0;
        last_key = key;
        if (__builtin_expect(kind_of(high) == RECORD_PREFETCH, 0)) {
            prefetches++;
            if (!batch->plays_prefetches) continue;
        } else {
            chained += step;
        }
        lines = list_line(batch, lines, key, 2 * i, latest);
        if (__builtin_expect(low % SIM_LINE + size_of(high) > SIM_LINE, 0))
            lines = list_line(batch, lines, line_key(low + SIM_LINE, high), 2 * i + 1, latest);
    }
    batch->line_count = lines;
    batch->prefetch_count = prefetches;
    batch->chain_steps = chained / HIGH_CHAINED;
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
