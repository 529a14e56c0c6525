/* Plays the lines that L1 lacks through the caches of fetcher.h. */
#include "counters/sim/model/breakdown/breakdown.h"
#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/stages.h"

static const struct sim_level first_tlb = {16, 8}, second_tlb = {128, 16};

/* How the front end came to a line, which says how early it could ask for it. */
enum fetch_lead {
    FETCH_IN_SEQUENCE,
    FETCH_PREDICTED,  /* by a branch that the predictor foresaw */
    FETCH_REDIRECTED, /* by any other */
};

/* The cycles that a line is waited for, by its enum fetch_lead. */
static const uint8_t from_l2[] = {TRANSFER_L2, LATENCY_L2 / PARALLEL_FETCHES, LATENCY_L2};
static const uint8_t from_llc[] = {TRANSFER_LLC, LATENCY_LLC / PARALLEL_FETCHES, LATENCY_LLC};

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

static inline void miss(struct fetcher *fetcher, uint32_t line, enum fetch_lead lead,
                        uint32_t *counts) {
    uint32_t *way = &fetcher->l1[line % L1I_SETS][fetcher->oldest[line % L1I_SETS]++ % L1I_WAYS];
    uint32_t evicted = *way;
    uint8_t *present = fetcher->present;
    size_t count = fetcher->count++;
    fetcher->lines[count] = *way = CODE_LINES + line;
    fetcher->leads[count] = lead;
    fetcher->counts[count] = counts;
    counts[SIM_L1I_MISSES]++;
    counts[SIM_CODE_COST] += from_l2[lead];
    present[line / LINES_PER_BYTE] ^= 1 << line % LINES_PER_BYTE;
    present[evicted % CODE_LINES / LINES_PER_BYTE] ^= evicted / CODE_LINES
                                                      << evicted % LINES_PER_BYTE;
}

static inline void fetch(struct fetcher *fetcher, uint32_t first, uint32_t count,
                         enum fetch_lead lead, uint32_t *counts) {
    if (fetcher->count + LINES_AT_ONCE > FETCH_GROUP) fetcher_finish(fetcher);
    for (uint32_t absent = absent_lines(fetcher, first, count); absent; absent &= absent - 1)
        miss(fetcher, first + __builtin_ctz(absent), absent & 1 ? lead : FETCH_IN_SEQUENCE, counts);
}

/* For more lines than absent_lines can answer for at once. */
static void fetch_long(struct fetcher *fetcher, uint32_t first, uint32_t count,
                       enum fetch_lead lead, uint32_t *counts) {
    for (uint32_t i = 0; i < count; i++)
        fetch(fetcher, (first + i) % CODE_LINES, 1, i ? FETCH_IN_SEQUENCE : lead, counts);
}

void fetcher_play(struct breakdown *breakdown) {
    const struct stretch_group *group = &breakdown->group;
    const struct stretch_list *list = &group->unfetched;
    for (const uint32_t *at = list->indexes, *end = at + list->count; at < end; at++) {
        size_t i = *at;
        uint32_t first = code_line(group->starts[i]), *counts = counts_of_stretch(breakdown, i);
        uint32_t count = lines_between(group->starts[i], group->ends[i]);
        enum fetch_lead lead = group->redirected[i] ? FETCH_REDIRECTED : FETCH_PREDICTED;
        if (count <= LINES_AT_ONCE && first + count <= CODE_LINES)
            fetch(&breakdown->fetcher, first, count, lead, counts);
        else
            fetch_long(&breakdown->fetcher, first, count, lead, counts);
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
    for (size_t i = 0; i < fetcher->count; i++)
        sets[i] = cache_set(&fetcher->l2, fetcher->lines[i]);
    look_up(fetcher, &fetcher->l2,
            &(struct lookups){sets, fetcher->lines, UINT32_MAX, fetcher->count}, &missed);
    for (const uint32_t *i = missed.indexes; i < missed.indexes + missed.count; i++)
        fetcher->counts[*i][SIM_CODE_COST] +=
            from_llc[fetcher->leads[*i]] - from_l2[fetcher->leads[*i]];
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
