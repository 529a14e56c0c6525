/* Takes the path through the stages of group.h. */
#include "counters/sim/model/stages.h"
#include "counters/sim/model/state.h"

static const enum sim_count count_of_sum[STRETCH_SUMS] = {
    [STRETCH_WORK] = SIM_WORK_COST,
    [STRETCH_BRANCHES] = SIM_BRANCHES,
    [STRETCH_PAUSES] = SIM_PAUSES,
    [STRETCH_LINES] = SIM_L1I_ACCESSES,
};

size_t model_path_unplayed(const struct model_input *input) {
    if (input->path_length == 0) return 0;
    const uint64_t *end = input->path + input->path_length, *first = end - 1;
    if (*first & PATH_CYCLES) return 0;
    enum block_kind kind = block_of(input->blocks, (uint32_t)*first)->kind;
    if (kind >= BLOCK_STOPS && kind < BLOCK_RETURN) return 0;
    while (first > input->path && continues_stretch((uint32_t)first[-1], (uint32_t)first[0]))
        first--;
    return (size_t)(end - first);
}

/* The counts for a word of the path. `cut` moves on to the first cut after it. */
static uint32_t *counts_at_word(struct ledger *ledger, struct model_cut **cut, uint64_t word) {
    int64_t time = (int64_t)word >> PATH_TIME_SHIFT;
    while (*cut < ledger->end && (*cut)->counts[SIM_INSTRUCTIONS] <= time) ++*cut;
    return *cut < ledger->end ? (*cut)->counts : ledger->rest;
}

static void add_sums(struct breakdown *breakdown, const uint64_t *path, struct ledger *ledger,
                     struct model_cut **cut) {
    struct stretch_group *group = &breakdown->group;
    for (int sum = 0; breakdown->has_summed_next && sum < STRETCH_SUMS; sum++) {
        group->totals[sum] -= group->sums[sum][0];
        group->sums[sum][0] = 0;
    }
    breakdown->has_summed_next = false;
    breakdown->common_counts = *cut < ledger->end ? NULL : ledger->rest;
    if (breakdown->common_counts) {
        for (int sum = 0; sum < STRETCH_SUMS; sum++)
            ledger->rest[count_of_sum[sum]] += group->totals[sum];
        return;
    }
    for (size_t i = 0; i < group->count; i++) {
        uint32_t *counts = counts_at_word(ledger, cut, path[group->last_indexes[i]]);
        breakdown->counts[i] = counts;
#pragma GCC unroll 4
        for (int sum = 0; sum < STRETCH_SUMS; sum++)
            counts[count_of_sum[sum]] += group->sums[sum][i];
    }
}

/* A stretch that waits only for its target is summed at once, since the next input's first cut may
 * belong to another function. */
static void sum_unplayed(struct breakdown *breakdown, const struct model_input *input, size_t start,
                         uint32_t *counts) {
    const struct block *last =
        block_of(input->blocks, (uint32_t)input->path[input->path_length - 1]);
    if (last->kind < BLOCK_RETURN || breakdown->has_summed_next) return;
    uint32_t sums[STRETCH_SUMS];
    sum_stretch(block_of(input->blocks, (uint32_t)input->path[start]), last, sums);
    for (int sum = 0; sum < STRETCH_SUMS; sum++) counts[count_of_sum[sum]] += sums[sum];
    breakdown->has_summed_next = true;
}

/* What follows the last stretch need not be a block. Its address then doesn't matter. */
static void pad(struct stretch_group *group, const struct model_input *input) {
    size_t count = group->count, next = group->last_indexes[count - 1] + 1;
    bool has_next = next < input->path_length && !(input->path[next] & PATH_CYCLES);
    uint32_t offset = has_next ? group->firsts[count] : group->firsts[0];
    for (size_t i = count; i < count + STRETCH_LANES; i++)
        group->firsts[i] = group->lasts[i] = offset;
}

void stretches_play(struct model_thread *thread, const struct model_input *input,
                    struct ledger *ledger) {
    struct breakdown *breakdown = thread->breakdown;
    struct stretch_group *group = &breakdown->group;
    enum model_vectors vectors = thread->process->config.vectors;
    const uint64_t *path = input->path;
    size_t length = input->path_length - model_path_unplayed(input);
    struct model_cut *cut = ledger->cuts;
    for (size_t at = 0, start = 0; at < length;) {
        if (path[at] & PATH_CYCLES) {
            counts_at_word(ledger, &cut, path[at])[SIM_WORK_COST] +=
                (uint32_t)path[at] >> PATH_CYCLES_SHIFT;
            start = ++at;
            continue;
        }
        group->count = 0;
        group->firsts[0] = offset_of_block((uint32_t)path[start]);
        at = AVX2_STAGE(vectors, find_stretches, group, path, at,
                        length - at < GROUP_WORDS ? length : at + GROUP_WORDS);
        if (group->count == 0) continue;
        start = group->last_indexes[group->count - 1] + 1;
        pad(group, input);
        AVX2_STAGE(vectors, describe_stretches, group, input->blocks, &breakdown->fetcher);
        AVX2_STAGE(vectors, hash_stretches, group);
        add_sums(breakdown, path, ledger, &cut);
        predictor_play(breakdown, input->blocks);
        fetcher_play(breakdown);
    }
    fetcher_finish(&breakdown->fetcher);
    if (length < input->path_length)
        sum_unplayed(breakdown, input, length,
                     counts_at_word(ledger, &cut, path[input->path_length - 1]));
}
