/* Takes each batch through the steps, and adds up what came of it. */
#include "counters/sim/model/model.h"

#include "counters/sim/model/outer.h"
#include "counters/sim/model/sampler.h"
#include "counters/sim/model/steps.h"

unsigned model_most_per_record(enum sim_count count) {
    return count == SIM_COST ? MOST_COST : 1;
}

/* Where a way of L1 is not one page, an address's offset in its page doesn't give its set. */
static void find_l1_sets(struct model_thread *thread, size_t first, size_t count, uint32_t *sets) {
    struct model_process *process = thread->process;
    const struct cache *l1 = &thread->caches->l1;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = batch_address(&thread->batch, thread->batch.origins[first + i]);
        if (process->config.kind == MODEL_LRU || LINES_PER_PAGE % l1->sets == 0) {
            sets[i] = cache_divide(l1, address / SIM_LINE).set;
        } else {
            struct physical_line line = pages_translate(&process->pages, address);
            sets[i] = cache_set(l1, frame_line(line));
        }
    }
}

/* `lookups` are the batch's lines from `first` on. */
static void play_l1_lines(struct model_thread *thread, size_t first,
                          const struct lookups *lookups) {
    struct batch *batch = &thread->batch;
    size_t count = STEP(thread->process->config.vectors, look_up, &thread->caches->l1, lookups,
                        batch->scratch);
    struct miss *misses = batch->misses + batch->miss_count;
    const uint32_t *origins = batch->origins + first;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        /* As one word: the compiler would store each field by itself. */
        union {
            struct miss miss;
            uint64_t word;
        } fresh = {{.evidence = ACCESS_MISSED_L1, .counted = COUNTED(SIM_MISSES)}};
        fresh.word |= origins[batch->scratch[i]];
        misses[i] = fresh.miss;
    }
    batch->miss_count += count;
}

static void play_l1(struct model_thread *thread) {
    struct batch *batch = &thread->batch;
    enum model_vectors vectors = thread->process->config.vectors;
    uint32_t set_count = thread->caches->l1.sets;
    if (set_count % LINES_PER_PAGE == 0)
        STEP(vectors, list_changes, batch, thread->caches->latest);
    else
        STEP(vectors, list_lines, batch);

    batch->miss_count = 0;
    if (set_count == LINES_PER_PAGE) {
        play_l1_lines(
            thread, 0,
            &(struct lookups){batch->keys, batch->keys, set_count - 1, batch->line_count});
        return;
    }
    for (size_t first = 0; first < batch->line_count; first += MISS_GROUP) {
        size_t count =
            batch->line_count - first < MISS_GROUP ? batch->line_count - first : MISS_GROUP;
        uint32_t sets[MISS_GROUP];
        find_l1_sets(thread, first, count, sets);
        play_l1_lines(thread, first,
                      &(struct lookups){sets, batch->keys + first, UINT32_MAX, count});
    }
}

static void play_batch(struct model_thread *thread, uint64_t instructions, uint64_t *counts) {
    enum { MOST_INSTRUCTIONS = 1 << 23 }; /* keeps the division to 32 bits, where it is fast */
    const struct model_process *process = thread->process;
    struct batch *batch = &thread->batch;
    play_l1(thread);
    /* Every access counts as a hit, and a chain step or a miss adds to that. */
    model_add_hits(thread, batch->record_count - batch->prefetch_count, counts);
    if (process->config.kind == MODEL_LRU) {
        lru_play_misses(thread);
    } else {
        batch->start = thread->instructions;
        batch->pace =
            (uint32_t)(instructions < MOST_INSTRUCTIONS ? instructions : MOST_INSTRUCTIONS) * 256 /
            (uint32_t)batch->record_count;
        counts[SIM_COST] += batch->chain_steps * (COST_CHAINED_HIT - COST_HIT);
        cpu_play_misses(thread);
    }
    if (process->config.explain) explain_batch(&thread->explainer, batch, thread->caches);
    if (process->threads_alive > 1) sharing_play(&thread->sharer, batch);
    NARROW_STEP(process->config.vectors, add_misses, batch, counts);
}

void model_play(struct model_thread *thread, const uint64_t *records, size_t record_count,
                uint64_t instructions, uint64_t *counts, struct model_sampler *sampler) {
    enum { USUAL_RECORDS = 2048 };
    struct batch *batch = &thread->batch;
    for (size_t first = 0; first < record_count; first += batch->record_count) {
        size_t left = record_count - first;
        batch->records = (const struct record *)(records + first);
        batch->record_count = left <= BATCH_RECORDS ? left : USUAL_RECORDS;
        uint64_t share = left <= BATCH_RECORDS ? instructions : instructions * USUAL_RECORDS / left;
        uint64_t before = sampler ? counts[sampler->count] : 0;
        play_batch(thread, share, counts);
        if (sampler) {
            int64_t grown = (int64_t)(counts[sampler->count] - before);
            if (sampler->to_go > 0 && sampler->to_go <= grown) sampler_pick(thread, first, sampler);
            sampler->to_go -= grown;
        }
        thread->instructions += share;
        instructions -= share;
    }
    thread->instructions += instructions;
}

void model_add_hits(const struct model_thread *thread, uint64_t hits, uint64_t *counts) {
    counts[SIM_ACCESSES] += hits;
    if (thread->process->config.kind == MODEL_CPU) counts[SIM_COST] += hits * COST_HIT;
}
