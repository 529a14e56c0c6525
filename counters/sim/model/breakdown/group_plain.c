#include "counters/sim/model/breakdown/group.h"

size_t plain_find_stretches(struct stretch_group *group, const uint64_t *path, size_t at,
                            size_t end) {
    size_t count = group->count;
    for (; at < end && !(path[at] & PATH_CYCLES); at++) {
        uint32_t word = (uint32_t)path[at], next = (uint32_t)path[at + 1];
        group->lasts[count] = offset_of_block(word);
        group->last_indexes[count] = (uint32_t)at;
        group->firsts[count + 1] = offset_of_block(next);
        count += !continues_stretch(word, next);
    }
    group->count = count;
    return at;
}

static void list_if(struct stretch_list *list, size_t index, bool condition) {
    list->indexes[list->count] = (uint32_t)index;
    list->count += condition;
}

void plain_describe_stretches(struct stretch_group *group, const void *blocks,
                              const struct fetcher *fetcher) {
    group->unfetched.count = group->calls_and_returns.count = 0;
    for (int sum = 0; sum < STRETCH_SUMS; sum++) group->totals[sum] = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct block *first = block_of(blocks, group->firsts[i]);
        const struct block *last = block_of(blocks, group->lasts[i]);
        uint32_t start = group->starts[i] = first->address;
        group->ends[i] = last->address + last->size;
        group->kinds[i] = last->kind;
        uint32_t sums[STRETCH_SUMS];
        sum_stretch(first, last, sums);
        for (int sum = 0; sum < STRETCH_SUMS; sum++)
            group->totals[sum] += group->sums[sum][i] = sums[sum];
        uint32_t lines = sums[STRETCH_LINES];
        list_if(&group->unfetched, i,
                lines > LINES_AT_ONCE || absent_lines(fetcher, code_line(start), lines));
        list_if(&group->calls_and_returns, i,
                (CALLING_KINDS | 1 << BLOCK_RETURN) >> last->kind & 1);
    }
    group->starts[group->count] = block_of(blocks, group->firsts[group->count])->address;
}

void plain_hash_stretches(struct stretch_group *group) {
    for (size_t i = 0; i < group->count; i++) {
        uint32_t target = group->kinds[i] >= BLOCK_INDIRECT_JUMP ? group->starts[i + 1] : 0;
        uint32_t passed = (group->lasts[i] - group->firsts[i]) / sizeof(struct block);
        group->outcomes[i] = outcome_of(passed, target);
        histories_of(group, 0)[i + 1] = footprint_of(group->ends[i], target);
        group->keys[0][i] = predictor_key(0, 0, group->starts[i]);
    }
    for (int table = 1, span = 1; table < PREDICTOR_TABLES; table++, span *= HISTORY_GROWTH)
        for (size_t i = 0; i < group->count; i++) {
            const uint32_t *shorter = histories_of(group, table - 1) + i;
            uint32_t history = 0;
            for (int part = 0; part < HISTORY_GROWTH; part++)
                history = history * history_factor(table) + shorter[-part * span];
            histories_of(group, table)[i] = history;
            group->keys[table][i] = predictor_key(table, history, group->starts[i]);
        }
}
