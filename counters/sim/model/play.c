/* Takes each batch through the stages, and adds up what came of it. */
#include "counters/sim/model/model.h"

#include "counters/sim/model/cpu/evictions.h"
#include "counters/sim/model/cuts.h"
#include "counters/sim/model/stages.h"

unsigned model_most_per_record(enum sim_count count) {
    return sim_count_traits[count] & SIM_IN_CYCLES ? MOST_COST : 1;
}

/* `lookups` are the batch's lines from `first` on. */
static void play_l1_lines(struct model_thread *thread, size_t first,
                          const struct lookups *lookups) {
    struct batch *batch = &thread->batch;
    size_t count = STAGE(thread->process->config.vectors, look_up, &thread->caches->l1, lookups,
                         batch->scratch);
    struct miss *misses = batch->misses + batch->miss_count;
    const uint32_t *origins = batch->origins + first;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        /* As one word: the compiler would store each field by itself. */
        union {
            struct miss miss;
            uint64_t word;
        } fresh = {{.evidence = ACCESS_MISSED_L1, .counted = COUNTS_L1_MISS}};
        fresh.word |= origins[batch->scratch[i]];
        misses[i] = fresh.miss;
    }
    batch->miss_count += count;
}

static void list_lines(struct model_thread *thread) {
    enum model_vectors vectors = thread->process->config.vectors;
    if (thread->caches->l1.sets % LINES_PER_PAGE == 0)
        STAGE(vectors, list_changes, &thread->batch, thread->caches->latest);
    else
        STAGE(vectors, list_lines, &thread->batch);
}

/* Returns true if it has also collected evictions, which may have shortened the batch. Few batches
 * have any, so they are looked for only once list_lines has met one. */
static bool list_lines_and_evictions(struct model_thread *thread, struct evictions *evictions) {
    if (!thread->expects_evictions) {
        list_lines(thread);
        if (!thread->batch.has_other_hints || thread->process->config.kind == MODEL_LRU)
            return false;
        /* The lines that were just listed will not be played, so they must not count as used. */
        for (size_t i = 0; i < LINES_PER_PAGE; i++) thread->caches->latest[i] = 0;
    }
    evictions_collect(evictions, &thread->batch);
    list_lines(thread);
    return true;
}

static void play_l1(struct model_thread *thread) {
    struct batch *batch = &thread->batch;
    uint32_t set_count = thread->caches->l1.sets;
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
        for (size_t i = 0; i < count; i++)
            sets[i] = l1_set_of(thread, batch_address(batch, batch->origins[first + i]));
        play_l1_lines(thread, first,
                      &(struct lookups){sets, batch->keys + first, UINT32_MAX, count});
    }
}

static void add_hits(const struct model_thread *thread, uint64_t hits, uint64_t *counts) {
    counts[SIM_ACCESSES] += hits;
    if (thread->process->config.kind == MODEL_CPU) counts[SIM_COST] += hits * COST_HIT;
}

/* For a batch whose lines have been listed. */
static void play_batch(struct model_thread *thread, uint64_t instructions, uint64_t *counts) {
    enum { MOST_INSTRUCTIONS = 1 << 23 }; /* keeps the division to 32 bits, where it is fast */
    struct model_process *process = thread->process;
    struct batch *batch = &thread->batch;
    play_l1(thread);
    /* Every access costs a hit. One that is chained, or misses, adds to that. */
    add_hits(thread, batch->record_count - batch->hint_count, counts);
    if (process->config.kind == MODEL_LRU) {
        lru_play_misses(thread);
    } else {
        batch->start = thread->instructions;
        batch->pace =
            (uint32_t)(instructions < MOST_INSTRUCTIONS ? instructions : MOST_INSTRUCTIONS) * 256 /
            (uint32_t)batch->record_count;
        counts[SIM_COST] += batch->chained_lines * (COST_CHAINED_HIT - COST_HIT);
        cpu_play_misses(thread);
    }
    if (process->config.explain) explain_batch(&thread->explainer, batch, thread->caches);
    if (process->threads_alive > 1) sharing_play(&thread->sharer, batch);
    if (process->shared_mappings.count)
        sharing_play_mappings(&thread->process_sharer, &process->shared_mappings, batch);
    uint64_t miss_cost = AVX2_STAGE(process->config.vectors, add_misses, batch, counts);
    counts[SIM_MISS_COST] += miss_cost;
    counts[SIM_COST] += miss_cost;
}

static void note_skip(struct model_thread *thread) {
    if (!thread->process->pages.has_skipped) thread->process->pages.has_skipped = true;
    thread->new_pages_left = thread->new_huge_pages_left = 0;
}

void model_play(struct model_thread *thread, const struct model_input *input,
                struct model_tally *tally, struct model_sampler *sampler) {
    enum { USUAL_RECORDS = 2048 };
    struct batch *batch = &thread->batch;
    uint64_t *counts = tally->counts, instructions = input->instructions;
    counts[SIM_INSTRUCTIONS] += instructions;
    add_hits(thread, input->hits, counts);
    if (input->is_skipped) note_skip(thread);
    struct ledger ledger;
    if (thread->breakdown) {
        ledger_open(&ledger, input);
        faults_after_call(thread, &ledger);
    }
    struct cutter cutter;
    cuts_begin(&cutter, input, counts);
    for (size_t first = 0; first < input->record_count; first += batch->record_count) {
        size_t left = input->record_count - first;
        batch->records = (const struct record_halves *)(input->records + first);
        batch->record_count = left <= BATCH_RECORDS ? left : USUAL_RECORDS;
        struct evictions evictions;
        bool collected = list_lines_and_evictions(thread, &evictions);
        uint64_t share =
            batch->record_count == left ? instructions : instructions * batch->record_count / left;
        uint64_t before = sampler ? counts[sampler->count] : 0;
        play_batch(thread, share, counts);
        if (thread->breakdown) faults_play(thread, first, &ledger);
        if (cutter.next != cutter.end) cuts_fill(&cutter, thread, first, counts);
        thread->expects_evictions = collected && evictions_apply(&evictions, thread);
        if (sampler) {
            int64_t grown = (int64_t)(counts[sampler->count] - before);
            if (sampler->to_go > 0 && sampler->to_go <= grown) sampler_pick(thread, first, sampler);
            sampler->to_go -= grown;
        }
        thread->instructions += share;
        instructions -= share;
    }
    cuts_finish(&cutter, thread);
    thread->instructions += instructions;
    if (thread->reuse) reuse_report(thread->reuse, tally);
    if (!thread->breakdown) return;
    stretches_play(thread, input, &ledger);
    ledger_close(&ledger, counts);
}
