/* The lru model: L2 and the LLC are indexed by virtual address, and nothing else is modelled. */
#include "counters/sim/model/stages.h"
#include "counters/sim/model/state.h"

/* Plays the misses whose indexes are listed, and keeps in the list those that miss this level. */
static size_t play_level(struct model_thread *thread, int level, struct miss *misses,
                         uint32_t *list, size_t count) {
    const struct cache *cache = level == 1 ? &thread->caches->l2 : &thread->process->llc;
    uint32_t sets[MISS_GROUP], tags[MISS_GROUP], missed[MISS_GROUP + LIST_PADDING];
    for (size_t i = 0; i < count; i++) {
        struct set_and_tag place =
            cache_divide(cache, batch_address(&thread->batch, misses[list[i]].origin) / SIM_LINE);
        sets[i] = place.set;
        tags[i] = place.tag;
    }
    count = STAGE(thread->process->config.vectors, look_up, cache,
                  &(struct lookups){sets, tags, UINT32_MAX, count}, missed);
    for (size_t i = 0; i < count; i++) {
        list[i] = list[missed[i]];
        misses[list[i]].counted |= level == 1 ? COUNTS_L2_MISS : COUNTS_LLC_MISS;
        misses[list[i]].evidence |= ACCESS_MISSED_L2;
    }
    return count;
}

void lru_play_misses(struct model_thread *thread) {
    struct batch *batch = &thread->batch;
    for (size_t first = 0; first < batch->miss_count; first += MISS_GROUP) {
        struct miss *misses = batch->misses + first;
        size_t count =
            batch->miss_count - first < MISS_GROUP ? batch->miss_count - first : MISS_GROUP;
        uint32_t list[MISS_GROUP];
        for (size_t i = 0; i < count; i++) list[i] = i;
        for (int level = 1; level < SIM_LEVELS && count; level++)
            count = play_level(thread, level, misses, list, count);
    }
    if (thread->reuse) reuse_play_lru(thread->reuse, batch);
}
