/* Plays the path a stretch at a time: the blocks from the target of one taken branch up to the next
 * branch that is taken. */
#include "counters/sim/model/state.h"

enum { STRETCH_GROUP = 256 };

static bool continues(uint64_t word, uint64_t next) {
    return ((uint32_t)next & ~(uint32_t)PATH_ENDS_STRETCH) == (uint32_t)word + sizeof(struct block);
}

static const struct block *block_of(const void *blocks, uint64_t word) {
    return (const struct block *)((const char *)blocks + ((uint32_t)word & -sizeof(struct block)));
}

size_t model_path_unplayed(const struct model_input *input) {
    const uint64_t *end = input->path + input->path_length, *first = end - 1;
    if (input->path_length == 0 || (*first & PATH_CYCLES)) return 0;
    enum block_kind kind = block_of(input->blocks, *first)->kind;
    if (kind >= BLOCK_STOPS && kind < BLOCK_RETURN) return 0;
    while (first > input->path && continues(first[-1], first[0])) first--;
    return (size_t)(end - first);
}

/* A core issues a stretch in whole cycles, unless it has to wait for a chain of results. */
static void count_work(const struct block *first, const struct block *end, uint32_t *counts) {
    uint32_t issue = (end->slots_before - first->slots_before + ISSUE_WIDTH - 1) / ISSUE_WIDTH;
    uint16_t chain = end->chain_before - first->chain_before;
    counts[SIM_WORK_COST] += issue > chain ? issue : chain;
    counts[SIM_BRANCHES] += (uint16_t)(end->branches_before - first->branches_before);
    counts[SIM_PAUSES] += (uint8_t)(end->pauses_before - first->pauses_before);
}

static void count_misprediction(uint32_t *counts) {
    counts[SIM_BRANCH_MISSES]++;
    counts[SIM_BRANCH_COST] += COST_MISPREDICTION;
}

/* A branch that no table knows is predicted not to be taken. If it is a direct jump, call or
 * return, the decoder puts that right. */
static void count_unknown_branch(enum block_kind kind, uint32_t *counts) {
    if (kind == BLOCK_CONDITIONAL || kind >= BLOCK_INDIRECT_JUMP)
        count_misprediction(counts);
    else if (kind >= BLOCK_JUMP)
        counts[SIM_CODE_COST] += COST_UNKNOWN_BRANCH;
}

static uint32_t outcome_of(const struct block *first, const struct block *last, uint32_t target) {
    return target + (uint32_t)(last - first) % OUTCOME_BLOCKS;
}

/* After a branch that was wrongly predicted to be taken, the rest is predicted anew. */
__attribute__((noinline)) static void predict_slowly(struct predictor *predictor,
                                                     const struct block *first,
                                                     const struct block *last, uint32_t target,
                                                     uint32_t *counts) {
    while (first <= last) {
        uint32_t outcome = outcome_of(first, last, target);
        uint32_t predicted = predictor_learn(predictor, first->address, outcome);
        if (predicted == NO_OUTCOME) count_unknown_branch(last->kind, counts);
        if (predicted == NO_OUTCOME || predicted == outcome) return;
        count_misprediction(counts);
        first += predicted % OUTCOME_BLOCKS + 1;
    }
}

/* `next` is the address that the stretch leads to. It is needed only from BLOCK_RETURN on. */
static void predict(struct predictor *predictor, const struct block *first,
                    const struct block *last, uint32_t next, uint32_t *counts) {
    enum block_kind kind = last->kind;
    uint32_t target = outcome_of_target(next) & -(uint32_t)(kind >= BLOCK_INDIRECT_JUMP);
    if (!predictor_confirm(predictor, first->address, outcome_of(first, last, target)))
        predict_slowly(predictor, first, last, target, counts);
    histories_add(&predictor->histories, last->address, target);

    uint32_t depth = predictor->return_depth;
    bool calls = (1 << BLOCK_CALL | 1 << BLOCK_INDIRECT_CALL) >> kind & 1;
    bool returns = kind == BLOCK_RETURN;
    if (returns & (predictor->returns[depth % RETURN_STACK_DEPTH] != next))
        count_misprediction(counts);
    /* The entry above the top is written in any case, which spares the real CPU a branch. */
    predictor->returns[(depth + 1) % RETURN_STACK_DEPTH] = last->address + last->size;
    predictor->return_depth = depth + calls - returns;
}

/* Lists the index of each stretch's last word, for the words from `first` up to `end`. */
static size_t find_ends(const uint64_t *path, size_t first, size_t end, uint32_t *ends) {
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++) {
        ends[count] = (uint32_t)i;
        count += !continues(path[i], path[i + 1]);
    }
    return count;
}

void stretches_play(struct model_thread *thread, const struct model_input *input,
                    struct ledger *ledger) {
    struct breakdown *breakdown = thread->breakdown;
    const uint64_t *path = input->path;
    const void *blocks = input->blocks;
    size_t length = input->path_length - model_path_unplayed(input), start = 0;
    struct model_cut *cut = ledger->cuts;
    for (size_t at = 0; at < length; at += STRETCH_GROUP) {
        uint32_t ends[STRETCH_GROUP];
        size_t count =
            find_ends(path, at, length - at < STRETCH_GROUP ? length : at + STRETCH_GROUP, ends);
        for (const uint32_t *end = ends; end < ends + count; start = *end++ + 1) {
            uint64_t word = path[*end];
            while (cut < ledger->end && cut->counts[SIM_INSTRUCTIONS] <= word >> PATH_TIME_SHIFT)
                cut++;
            uint32_t *counts = cut < ledger->end ? cut->counts : ledger->rest;
            if (word & PATH_CYCLES) {
                counts[SIM_WORK_COST] += (uint32_t)word >> PATH_CYCLES_SHIFT;
                continue;
            }
            const struct block *first = block_of(blocks, path[start]),
                               *last = block_of(blocks, word);
            bool has_next = *end + 1 < input->path_length && !(path[*end + 1] & PATH_CYCLES);
            uint32_t next = has_next ? block_of(blocks, path[*end + 1])->address : 0;
            count_work(first, last + 1, counts);
            fetch(&breakdown->fetcher, first->address, last->address + last->size - first->address,
                  counts);
            predict(&breakdown->predictor, first, last, next, counts);
        }
    }
    fetcher_play(&breakdown->fetcher);
}
