#include "counters/sim/model/breakdown/fetch.h"

#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/stages.h"

static const struct sim_level l1 = {L1I_SETS, 8}, first_tlb = {16, 8}, second_tlb = {128, 16};

size_t fetcher_size(const struct model_config *config) {
    return cache_size(l1) + cache_size(first_tlb) + cache_size(second_tlb) +
           cache_size(config->levels[1]);
}

static struct cache take_cache(char **tags, struct sim_level shape) {
    struct cache cache = cache_at(*tags, shape);
    *tags += cache_size(shape);
    return cache;
}

void fetcher_init(struct fetcher *fetcher, char *tags, const struct model_config *config) {
    fetcher->l1 = take_cache(&tags, l1);
    fetcher->first_tlb = take_cache(&tags, first_tlb);
    fetcher->second_tlb = take_cache(&tags, second_tlb);
    fetcher->l2 = take_cache(&tags, config->levels[1]);
    fetcher->vectors = config->vectors;
}

/* Some of the listed lines, by their indexes. */
struct selection {
    size_t count;
    uint32_t indexes[FETCH_GROUP + LIST_PADDING];
};

/* Selects those that miss a cache whose entries each cover so many lines. */
static void look_up(const struct fetcher *fetcher, const struct cache *cache, unsigned lines,
                    const struct selection *from, struct selection *missed) {
    uint32_t sets[FETCH_GROUP], tags[FETCH_GROUP];
    missed->count = 0;
    if (from->count == 0) return;
    for (size_t i = 0; i < from->count; i++) {
        tags[i] = fetcher->lines[from->indexes[i]] >> __builtin_ctz(lines);
        sets[i] = cache_set(cache, tags[i]);
    }
    missed->count = STAGE(fetcher->vectors, look_up, cache,
                          &(struct lookups){sets, tags, UINT32_MAX, from->count}, missed->indexes);
    for (size_t i = 0; i < missed->count; i++)
        missed->indexes[i] = from->indexes[missed->indexes[i]];
}

static void add(const struct fetcher *fetcher, const struct selection *missed, enum sim_count count,
                uint32_t after_branch, uint32_t in_sequence) {
    for (const uint32_t *i = missed->indexes; i < missed->indexes + missed->count; i++)
        fetcher->counts[*i][count] += fetcher->sequential[*i] ? in_sequence : after_branch;
}

void fetcher_play(struct fetcher *fetcher) {
    struct selection l1_missed, missed, walked;
    l1_missed.count =
        STAGE(fetcher->vectors, look_up, &fetcher->l1,
              &(struct lookups){fetcher->lines, fetcher->lines, L1I_SETS - 1, fetcher->count},
              l1_missed.indexes);
    fetcher->count = 0;
    add(fetcher, &l1_missed, SIM_L1I_MISSES, 1, 1);
    add(fetcher, &l1_missed, SIM_CODE_COST, LATENCY_L2, TRANSFER_L2);

    look_up(fetcher, &fetcher->l2, 1, &l1_missed, &missed);
    add(fetcher, &missed, SIM_CODE_COST, LATENCY_LLC - LATENCY_L2, TRANSFER_LLC - TRANSFER_L2);

    look_up(fetcher, &fetcher->first_tlb, LINES_PER_PAGE, &l1_missed, &missed);
    add(fetcher, &missed, SIM_CODE_COST, LATENCY_SECOND_TLB, LATENCY_SECOND_TLB);
    look_up(fetcher, &fetcher->second_tlb, LINES_PER_PAGE, &missed, &walked);
    add(fetcher, &walked, SIM_CODE_COST, LATENCY_PAGE_WALK, LATENCY_PAGE_WALK);
    add(fetcher, &walked, SIM_ITLB_MISSES, 1, 1);
}
