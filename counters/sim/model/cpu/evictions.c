#include "counters/sim/model/cpu/evictions.h"

/* False if the batch has to end before this record. */
static bool collect(struct evictions *evictions, uint64_t line, uint32_t high) {
    uint8_t *count = &evictions->counts[line % LINES_PER_PAGE];
    struct eviction *found = evictions->lines[line % LINES_PER_PAGE], *end = found + *count;
    while (found < end && found->line != line) found++;
    bool streamed = is_hint(high, HINT_STREAMED);
    if (!streamed && !is_hint(high, HINT_FLUSH))
        return found == end || (found->streamed && kind_of(high) == RECORD_STORE);
    if (found == end && *count == EVICTIONS_PER_OFFSET) return false;
    *count += found == end;
    *found = (struct eviction){line, streamed};
    return true;
}

void evictions_collect(struct evictions *evictions, struct batch *batch) {
    for (size_t offset = 0; offset < LINES_PER_PAGE; offset++) evictions->counts[offset] = 0;
    size_t i = 0;
    while (i < batch->record_count &&
           collect(evictions, batch_address(batch, 2 * i) / SIM_LINE, batch->records[i].high))
        i++;
    batch->record_count = i;
}

static void evict(struct model_thread *thread, uint64_t address) {
    struct core_caches *caches = thread->caches;
    const struct cache *llc = &thread->process->llc;
    struct physical_line line = pages_translate(&thread->process->pages, address);
    cache_evict(&caches->l1, l1_set_of(thread, address), line_key(address, address >> 32));
    caches->latest[address / SIM_LINE % LINES_PER_PAGE] = 0;
    cache_evict(&caches->l2, cache_set(&caches->l2, frame_line(line)), line.tag);
    cache_evict(llc, cache_set(llc, llc_line(line)), line.tag);
}

bool evictions_apply(const struct evictions *evictions, struct model_thread *thread) {
    bool any = false;
    for (size_t offset = 0; offset < LINES_PER_PAGE; offset++)
        for (size_t i = 0; i < evictions->counts[offset]; i++) {
            evict(thread, (uint64_t)evictions->lines[offset][i].line * SIM_LINE);
            any = true;
        }
    return any;
}
