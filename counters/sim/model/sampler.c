/* Finds and describes the access that a sample falls on. */
#include "counters/sim/model/state.h"

static uint32_t key_of(const struct batch *batch, size_t record) {
    return line_key(batch_address(batch, 2 * record), batch->records[record].high);
}

static unsigned cost_of_hit(const struct batch *batch, size_t record) {
    uint32_t high = batch->records[record].high;
    if (kind_of(high) == RECORD_HINT) return 0;
    bool moves_on = key_of(batch, record) != (record ? key_of(batch, record - 1) : 0);
    return (high & HIGH_CHAINED) && moves_on ? COST_CHAINED_HIT : COST_HIT;
}

/* The instruction's step, from its last three accesses. If the batch has fewer, it is the step
 * between its misses of L2. */
static int64_t stride_of(const struct model_thread *thread, size_t record) {
    const struct batch *batch = &thread->batch;
    uint32_t high = batch->records[record].high;
    if (kind_of(high) == RECORD_STACK) return 0;
    uint64_t addresses[3];
    size_t count = 0;
    for (size_t i = record + 1; i-- > 0 && count < 3;)
        if ((batch->records[i].high ^ high) >> HIGH_TAG_SHIFT == 0)
            addresses[count++] = address_of(batch->records[i].low, batch->records[i].high);
    if (count < 3) return thread->prefetchers.strides[site_of(high)].steady_step;
    uint64_t step = addresses[0] - addresses[1];
    return step == addresses[1] - addresses[2] ? (int64_t)step : 0;
}

/* The cycles that a sample of this count reports for an access. */
static unsigned cost_of(const struct batch *batch, size_t record, struct miss miss,
                        enum sim_count count) {
    return (count == SIM_MISS_COST ? 0 : cost_of_hit(batch, record)) + miss.cost + miss.tlb_cost;
}

static uint8_t miss_bit_of(enum sim_count count) {
    for (int bit = 0; bit < MISS_BITS; bit++)
        if (count_of_miss_bit[bit] == count) return 1 << bit;
    return 0;
}

static void describe(const struct model_thread *thread, size_t record, struct miss miss,
                     struct model_sampler *sampler) {
    const struct batch *batch = &thread->batch;
    const struct model_config *config = &thread->process->config;
    uint32_t low = batch->records[record].low, high = batch->records[record].high;
    if (miss.cost == LATENCY_L2 && !(miss.evidence & ACCESS_MISSED_L2))
        miss.evidence |= ACCESS_DEPENDENT;
    sampler->record = (uint64_t)high << 32 | low;
    sampler->access = (struct sample_access){
        .address = address_of(low, high),
        .stride = stride_of(thread, record),
        .evidence = miss.evidence | (kind_of(high) == RECORD_STORE ? ACCESS_STORE : 0),
        .shared_line =
            shared_mappings_line(&thread->process->shared_mappings, batch->records[record]),
        .cost = config->kind == MODEL_CPU ? cost_of(batch, record, miss, sampler->count) : 0,
        .tlb_cost = miss.tlb_cost,
        .size = size_of(high),
        .line_bytes_used =
            config->explain && miss.evidence ? thread->explainer.bytes_used[site_of(high)] : 0};
}

void sampler_pick(const struct model_thread *thread, size_t first, struct model_sampler *sampler) {
    const struct batch *batch = &thread->batch;
    const struct miss *next = batch->misses, *end = next + batch->miss_count;
    int64_t to_go = sampler->to_go;
    uint8_t miss_bit = miss_bit_of(sampler->count);
    for (size_t record = 0; record < batch->record_count; record++) {
        /* miss_absorb has merged a record's misses into its last. */
        struct miss miss = {0};
        while (next < end && next->origin / 2 == record) miss = *next++;
        to_go -= miss_bit ? (miss.counted & miss_bit) != 0
                          : cost_of(batch, record, miss, sampler->count);
        if (to_go > 0) continue;
        describe(thread, record, miss, sampler);
        sampler->index = first + record;
        return;
    }
}
