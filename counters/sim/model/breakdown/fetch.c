#include "counters/sim/model/breakdown/fetch.h"

#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/stages.h"

static const struct sim_level first_tlb = {16, 8}, second_tlb = {128, 16};

size_t fetcher_size(const struct model_config *config) {
    return cache_size(first_tlb) + cache_size(second_tlb) + cache_size(config->levels[1]) +
           CODE_LINES / LINES_PER_BYTE + SIM_LINE;
}

static struct cache take_cache(char **memory, struct sim_level shape) {
    struct cache cache = cache_at(*memory, shape);
    *memory += cache_size(shape);
    return cache;
}

void fetcher_init(struct fetcher *fetcher, char *memory, const struct model_config *config) {
    fetcher->first_tlb = take_cache(&memory, first_tlb);
    fetcher->second_tlb = take_cache(&memory, second_tlb);
    fetcher->l2 = take_cache(&memory, config->levels[1]);
    fetcher->present = (uint8_t *)memory;
    fetcher->vectors = config->vectors;
}

/* Returns false if the line was there already. */
static bool bring_to_l1(struct fetcher *fetcher, uint32_t line) {
    uint8_t *present = fetcher->present;
    if (present[line / LINES_PER_BYTE] >> line % LINES_PER_BYTE & 1) return false;
    uint32_t *way = &fetcher->l1[line % L1I_SETS][fetcher->oldest[line % L1I_SETS]++ % L1I_WAYS];
    present[*way % CODE_LINES / LINES_PER_BYTE] ^= *way / CODE_LINES << *way % LINES_PER_BYTE;
    present[line / LINES_PER_BYTE] |= 1 << line % LINES_PER_BYTE;
    *way = CODE_LINES + line;
    return true;
}

void fetch(struct fetcher *fetcher, uint32_t start, uint32_t end, uint32_t *counts) {
    for (uint32_t i = 0, count = lines_between(start, end); i < count; i++) {
        uint32_t line = code_line(start + i * SIM_LINE);
        if (!bring_to_l1(fetcher, line)) continue;
        counts[SIM_L1I_MISSES]++;
        counts[SIM_CODE_COST] += i ? TRANSFER_L2 : LATENCY_L2;
        fetcher->lines[fetcher->count] = CODE_LINES + line;
        fetcher->sequential[fetcher->count] = i;
        fetcher->counts[fetcher->count] = counts;
        if (++fetcher->count == FETCH_GROUP) fetcher_finish(fetcher);
    }
}

/* Some of the listed lines, by their indexes. */
struct selection {
    size_t count;
    uint32_t indexes[FETCH_GROUP + LIST_PADDING];
};

static void look_up(const struct fetcher *fetcher, const struct cache *cache,
                    const struct lookups *lookups, struct selection *missed) {
    missed->count = STAGE(fetcher->vectors, look_up, cache, lookups, missed->indexes);
}

static void play_l2(const struct fetcher *fetcher) {
    struct selection missed;
    uint32_t sets[FETCH_GROUP];
    for (size_t i = 0; i < fetcher->count; i++) sets[i] = cache_set(&fetcher->l2, fetcher->lines[i]);
    look_up(fetcher, &fetcher->l2,
            &(struct lookups){sets, fetcher->lines, UINT32_MAX, fetcher->count}, &missed);
    for (const uint32_t *i = missed.indexes; i < missed.indexes + missed.count; i++)
        fetcher->counts[*i][SIM_CODE_COST] +=
            fetcher->sequential[*i] ? TRANSFER_LLC - TRANSFER_L2 : LATENCY_LLC - LATENCY_L2;
}

static void play_tlb(const struct fetcher *fetcher) {
    struct selection missed, walked;
    uint32_t pages[FETCH_GROUP];
    for (size_t i = 0; i < fetcher->count; i++) pages[i] = fetcher->lines[i] / LINES_PER_PAGE;
    look_up(fetcher, &fetcher->first_tlb,
            &(struct lookups){pages, pages, first_tlb.sets - 1, fetcher->count}, &missed);
    if (missed.count == 0) return;
    for (size_t i = 0; i < missed.count; i++) {
        fetcher->counts[missed.indexes[i]][SIM_CODE_COST] += LATENCY_SECOND_TLB;
        pages[i] = fetcher->lines[missed.indexes[i]] / LINES_PER_PAGE;
    }
    look_up(fetcher, &fetcher->second_tlb,
            &(struct lookups){pages, pages, second_tlb.sets - 1, missed.count}, &walked);
    for (size_t i = 0; i < walked.count; i++) {
        uint32_t *counts = fetcher->counts[missed.indexes[walked.indexes[i]]];
        counts[SIM_CODE_COST] += LATENCY_PAGE_WALK;
        counts[SIM_ITLB_MISSES]++;
    }
}

void fetcher_finish(struct fetcher *fetcher) {
    if (fetcher->count == 0) return;
    play_l2(fetcher);
    play_tlb(fetcher);
    fetcher->count = 0;
}
