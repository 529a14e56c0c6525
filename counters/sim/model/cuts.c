#include "counters/sim/model/cuts.h"

#include "counters/sim/model/stages.h"

/* The eight counts from SIM_L1_MISSES on are those to which a miss adds. */
typedef uint32_t four_counts __attribute__((vector_size(16), aligned(4), may_alias));

struct miss_sums {
    four_counts low, high;
};

_Static_assert(SIM_L1_MISSES + 1 == SIM_L2_MISSES && SIM_L1_MISSES + 2 == SIM_LLC_MISSES &&
                   SIM_L1_MISSES + 3 == SIM_COST && SIM_COST + 1 == SIM_PREFETCHED_LINES &&
                   SIM_COST + 2 == SIM_SHARING_MISSES && SIM_COST + 3 == SIM_TLB_MISSES &&
                   SIM_COST + 4 == SIM_MISS_COST && SIM_COST + 5 == SIM_CYCLES,
               "add_miss has the counts in this order");

static inline void add_miss(struct miss_sums *sums, const struct miss *miss) {
    const four_counts low_bits = {COUNTS_L1_MISS, COUNTS_L2_MISS, COUNTS_LLC_MISS, 0};
    const four_counts high_bits = {COUNTS_PREFETCHED_LINE, COUNTS_SHARING_MISS, COUNTS_TLB_MISS, 0};
    uint32_t counted = miss->counted;
    four_counts cost = {0, 0, 0, (uint32_t)miss->cost + miss->tlb_cost};
    sums->low += cost - (four_counts)((low_bits & counted) != 0);
    sums->high += cost - (four_counts)((high_bits & counted) != 0);
}

void cuts_begin(struct cutter *cutter, const struct model_input *input, const uint64_t *counts) {
    cutter->next = cutter->end = input->cuts;
    if (!input->cut_count) return;
    cutter->end += input->cut_count;
    for (size_t i = 0; i < SIM_CYCLES; i++) {
        cutter->start[i] = counts[i];
        cutter->growth[i] = 0;
    }
}

typedef uint64_t chained_word __attribute__((may_alias));
enum { CHAINED_WORDS = BATCH_RECORDS / 64 };
_Static_assert(BATCH_RECORDS % 64 == 0, "batch.chained is read in words");

static uint32_t cost_of_hit(const struct model_thread *thread) {
    return thread->process->config.kind == MODEL_CPU ? COST_HIT : 0;
}

static void fill_within(struct cutter *cutter, const struct model_thread *thread, size_t first) {
    const struct batch *batch = &thread->batch;
    struct model_cut *cut = cutter->next, *end = cutter->end;
    size_t record_count = batch->record_count, scanned = batch->hint_count ? 0 : record_count;
    const uint32_t *growth = cutter->growth;
    struct miss_sums sums = {*(const four_counts *)&growth[SIM_L1_MISSES],
                             *(const four_counts *)&growth[SIM_PREFETCHED_LINES]};
    uint32_t hit = cost_of_hit(thread), chained_hit = hit ? COST_CHAINED_HIT - COST_HIT : 0;
    const chained_word *chained = (const chained_word *)batch->chained;
    uint32_t chained_before[CHAINED_WORDS], hints = 0;
    for (uint32_t i = 0, sum = 0; i < CHAINED_WORDS; sum += count_bits(chained[i++]))
        chained_before[i] = sum;
    const struct miss *miss = batch->misses, *last_miss = miss + batch->miss_count;
    for (size_t record; cut < end && (record = cut->record - first) < record_count; cut++) {
        while (miss < last_miss && miss->origin < 2 * record) add_miss(&sums, miss++);
        while (scanned < record) hints += kind_of(batch->records[scanned++].high) == RECORD_HINT;
        uint32_t chains = chained_before[record / 64] +
                          count_bits(chained[record / 64] & ((UINT64_C(1) << record % 64) - 1));
        uint32_t accesses = cut->counts[SIM_ACCESSES] + (uint32_t)record - hints;
        uint32_t cost = accesses * hit + chains * chained_hit;
        cut->counts[SIM_ACCESSES] = growth[SIM_ACCESSES] + accesses;
        *(four_counts *)&cut->counts[SIM_L1_MISSES] = sums.low + (four_counts){0, 0, 0, cost};
        *(four_counts *)&cut->counts[SIM_PREFETCHED_LINES] = sums.high;
    }
    cutter->next = cut;
}

void cuts_fill(struct cutter *cutter, struct model_thread *thread, size_t first,
               const uint64_t *counts) {
    if (cutter->next->record - first < thread->batch.record_count)
        fill_within(cutter, thread, first);
    for (size_t i = SIM_ACCESSES; i < SIM_CYCLES; i++)
        cutter->growth[i] = (uint32_t)(counts[i] - cutter->start[i]);
}

void cuts_finish(struct cutter *cutter, const struct model_thread *thread) {
    for (; cutter->next != cutter->end; cutter->next++) {
        uint32_t *counts = cutter->next->counts, hits = counts[SIM_ACCESSES];
        for (size_t i = SIM_ACCESSES; i < SIM_CYCLES; i++) counts[i] = cutter->growth[i];
        counts[SIM_ACCESSES] += hits;
        counts[SIM_COST] += hits * cost_of_hit(thread);
    }
}
