/* Asks and trains the tables of predictor.h. */
#include "counters/sim/model/breakdown/breakdown.h"
#include "counters/sim/model/cpu/costs.h"

/* An entry is fully confident once it has been right, and loses one step each time it is wrong. */
enum { MOST_CONFIDENCE = 3, OUTCOME_SHIFT = 2, NO_OUTCOME = 1 << 16 };

_Static_assert(OUTCOME_BLOCKS << OUTCOME_TARGET_BITS << OUTCOME_SHIFT == 1 << 16, "a state's bits");

static union predictor_entry *entry_at(struct predictor *predictor, uint32_t key) {
    return predictor->entries + (size_t)(key >> 16);
}

static uint32_t entry_of(uint32_t key, uint32_t outcome, uint32_t confidence) {
    return (key << 16) + (outcome << OUTCOME_SHIFT) + confidence;
}

/* A compiler would branch here, and the real CPU could not predict that. */
static uint32_t either(bool condition, uint32_t if_true, uint32_t if_false) {
#ifdef __x86_64__
    __asm__("test %1, %1; cmovnz %2, %0" : "+r"(if_false) : "q"(condition), "r"(if_true) : "cc");
    return if_false;
#else
    return if_false ^ ((if_false ^ if_true) & -(uint32_t)condition);
#endif
}

/* `key` if its table has an entry for it, and else `fallback`. */
static uint32_t key_if_known(struct predictor *predictor, uint32_t key, uint32_t fallback) {
#ifdef __x86_64__
    __asm__("cmp %w1, %2; cmove %1, %0"
            : "+r"(fallback)
            : "r"(key), "m"(entry_at(predictor, key)->tag)
            : "cc");
    return fallback;
#else
    return either(entry_at(predictor, key)->tag == (uint16_t)key, key, fallback);
#endif
}

/* Gives an entry to a key and its outcome, or else wears down the confidence that prevents that. */
static uint32_t contested(uint32_t entry, uint32_t key, uint32_t outcome) {
    return either(entry & MOST_CONFIDENCE, entry - 1, entry_of(key, outcome, 0));
}

static void train(struct predictor *predictor, uint32_t key, uint32_t outcome) {
    union predictor_entry *entry = entry_at(predictor, key);
    entry->word = either(entry->state >> OUTCOME_SHIFT == outcome, entry->word | MOST_CONFIDENCE,
                         contested(entry->word, key, outcome));
}

/* For an address that no table knows. If its place in the first table is in use, it goes in
 * the second, so that two busy addresses don't keep evicting each other. */
static void introduce(struct predictor *predictor, const uint32_t keys[PREDICTOR_TABLES],
                      uint32_t outcome) {
    union predictor_entry *entry = entry_at(predictor, keys[0]);
    bool in_use = entry->state & MOST_CONFIDENCE;
    entry->state &= ~MOST_CONFIDENCE;
    entry_at(predictor, keys[in_use])->word = entry_of(keys[in_use], outcome, 1);
}

/* Returns the outcome that was predicted, or NO_OUTCOME, and learns the true one. An entry without
 * confidence may be the trace of one odd event, so a shorter history overrules it. */
static inline uint32_t learn(struct predictor *predictor, const uint32_t keys[PREDICTOR_TABLES],
                             uint32_t outcome) {
    uint32_t longest = keys[0], provider = keys[0];
#pragma GCC unroll 4
    for (int table = 1; table < PREDICTOR_TABLES; table++) {
        union predictor_entry entry = *entry_at(predictor, keys[table]);
        bool known = entry.tag == (uint16_t)keys[table];
        longest = either(known, keys[table], longest);
        provider = either(known & ((entry.state & MOST_CONFIDENCE) != 0), keys[table], provider);
    }
    provider = either(entry_at(predictor, provider)->tag == (uint16_t)provider, provider, longest);
    if (entry_at(predictor, provider)->tag != (uint16_t)provider) {
        introduce(predictor, keys, outcome);
        return NO_OUTCOME;
    }
    uint32_t predicted = entry_at(predictor, provider)->state >> OUTCOME_SHIFT;
    bool needs_more_history =
        (predicted != outcome) & (entry_at(predictor, longest)->state >> OUTCOME_SHIFT != outcome);
    /* The first longer table that has no confidence in its place gives that up. */
#pragma GCC unroll 4
    for (int table = 1; table < PREDICTOR_TABLES; table++) {
        union predictor_entry *entry = entry_at(predictor, keys[table]);
        uint32_t word = entry->word;
        bool contests = needs_more_history & (keys[table] > longest);
        entry->word = either(contests, contested(word, keys[table], outcome), word);
        needs_more_history &= !contests | ((word & MOST_CONFIDENCE) != 0);
    }
    train(predictor, longest, outcome);
    if (provider != longest) train(predictor, provider, outcome);
    return predicted;
}

static void count_mispredictions(uint32_t *counts, uint32_t mispredictions) {
    counts[SIM_BRANCH_MISSES] += mispredictions;
    counts[SIM_BRANCH_COST] += mispredictions * COST_MISPREDICTION;
}

/* A branch that no table knows is predicted not to be taken. If it is a direct jump, call or
 * return, the decoder puts that right. */
static void count_unknown_branch(uint32_t *counts, enum block_kind kind) {
    if (kind == BLOCK_CONDITIONAL || kind >= BLOCK_INDIRECT_JUMP)
        count_mispredictions(counts, 1);
    else if (kind >= BLOCK_JUMP)
        counts[SIM_CODE_COST] += COST_UNKNOWN_BRANCH;
}

/* After a branch that was wrongly predicted to be taken, the rest is predicted anew. */
__attribute__((noinline)) static void predict_slowly(struct breakdown *breakdown,
                                                     const void *blocks, size_t index) {
    struct stretch_group *group = &breakdown->group;
    uint32_t *counts = counts_of_stretch(breakdown, index), outcome = group->outcomes[index];
    uint32_t keys[PREDICTOR_TABLES];
    const struct block *first = block_of(blocks, group->firsts[index]);
#pragma GCC unroll 4
    for (int table = 0; table < PREDICTOR_TABLES; table++) keys[table] = group->keys[table][index];
    for (;;) {
        uint32_t predicted = learn(&breakdown->predictor, keys, outcome);
        if (predicted == NO_OUTCOME) {
            count_unknown_branch(counts, group->kinds[index]);
            group->redirected[index + 1] = true;
            return;
        }
        count_mispredictions(counts, predicted != outcome);
        group->redirected[index + 1] = predicted != outcome;
        uint32_t passed = predicted % OUTCOME_BLOCKS + 1;
        if (passed > outcome % OUTCOME_BLOCKS) return;
        first += passed;
        outcome -= passed;
#pragma GCC unroll 4
        for (int table = 0; table < PREDICTOR_TABLES; table++)
            keys[table] =
                predictor_key(table, table ? histories_of(group, table)[index] : 0, first->address);
    }
}

/* Usually the entry with the longest history is right, and has some confidence. */
static void predict_branches(struct breakdown *breakdown, const void *blocks) {
    struct predictor *predictor = &breakdown->predictor;
    const struct stretch_group *group = &breakdown->group;
#pragma GCC unroll 2
    for (size_t i = 0, count = group->count; i < count; i++) {
        uint32_t key = group->keys[0][i];
#pragma GCC unroll 4
        for (int table = 1; table < PREDICTOR_TABLES; table++)
            key = key_if_known(predictor, group->keys[table][i], key);
        union predictor_entry *entry = entry_at(predictor, key);
        uint32_t confirmed = entry_of(key, group->outcomes[i], MOST_CONFIDENCE);
        if (__builtin_expect(entry->word == confirmed, 1)) continue;
        if (confirmed - entry->word < MOST_CONFIDENCE)
            entry->word = confirmed;
        else
            predict_slowly(breakdown, blocks, i);
    }
}

static void predict_returns(struct breakdown *breakdown) {
    struct predictor *predictor = &breakdown->predictor;
    struct stretch_group *group = &breakdown->group;
    const struct stretch_list *list = &group->calls_and_returns;
    uint32_t depth = predictor->return_depth;
    for (const uint32_t *at = list->indexes, *end = at + list->count; at < end; at++) {
        size_t i = *at;
        bool returns = group->kinds[i] == BLOCK_RETURN;
        uint32_t *top = &predictor->returns[(depth + !returns) % RETURN_STACK_DEPTH];
        /* A call writes the entry that it then compares, which spares the real CPU a branch. */
        uint32_t address = either(returns, group->starts[i + 1], group->ends[i]);
        *top = either(returns, *top, address);
        if (__builtin_expect(*top != address, 0)) {
            count_mispredictions(counts_of_stretch(breakdown, i), 1);
            group->redirected[i + 1] = true;
        }
        depth += 1 - 2 * returns;
    }
    predictor->return_depth = depth;
}

static void keep_histories(struct stretch_group *group) {
    for (int table = 0; table + 1 < PREDICTOR_TABLES; table++) {
        uint32_t latest[HISTORY_REACH], *kept = group->histories[table] + 1;
        __builtin_memcpy(latest, kept + group->count, sizeof latest);
        __builtin_memcpy(kept, latest, sizeof latest);
    }
}

void predictor_play(struct breakdown *breakdown, const void *blocks) {
    struct stretch_group *group = &breakdown->group;
    group->redirected[0] = breakdown->predictor.was_redirected;
    for (size_t i = 1; i <= group->count; i += STRETCH_LANES)
        __builtin_memset(group->redirected + i, 0, STRETCH_LANES);
    predict_branches(breakdown, blocks);
    predict_returns(breakdown);
    keep_histories(group);
    breakdown->predictor.was_redirected = group->redirected[group->count];
}
