#include "counters/sim/model/breakdown/predictor.h"

#include <stddef.h>

static uint32_t outcome_in(uint32_t entry) {
    return (entry >> OUTCOME_SHIFT) % OUTCOMES;
}

static void train(uint32_t *entry, uint32_t outcome) {
    uint32_t confidence = *entry & MOST_CONFIDENCE;
    if (outcome_in(*entry) == outcome)
        *entry += confidence < MOST_CONFIDENCE;
    else if (confidence)
        --*entry;
    else
        *entry = (*entry & ENTRY_TAG) | outcome << OUTCOME_SHIFT;
}

/* Takes the first entry that has no confidence, and wears down those before it. */
static void allocate(const struct probe *probe, const struct probe *end, uint32_t fields) {
    for (; probe < end; probe++) {
        if (!(*probe->entry & MOST_CONFIDENCE)) {
            *probe->entry = probe->tag | fields;
            return;
        }
        --*probe->entry;
    }
}

/* An entry without confidence may be the trace of one odd event, so a shorter history overrules it.
 */
uint32_t predictor_learn(struct predictor *predictor, uint32_t address, uint32_t outcome) {
    struct probe probes[PREDICTOR_TABLES], *end = probes + PREDICTOR_TABLES;
    struct probe *longest = NULL, *provider = NULL;
    for (int table = 0; table < PREDICTOR_TABLES; table++) {
        probes[table] = predictor_probe(predictor, &predictor->histories, table, address);
        if (!probe_matches(probes[table])) continue;
        longest = &probes[table];
        if (!provider || (*longest->entry & MOST_CONFIDENCE)) provider = longest;
    }
    if (!longest) {
        allocate(probes, end, outcome << OUTCOME_SHIFT | 1);
        return NO_OUTCOME;
    }
    uint32_t predicted = outcome_in(*provider->entry);
    if (predicted != outcome && outcome_in(*longest->entry) != outcome)
        allocate(longest + 1, end, outcome << OUTCOME_SHIFT);
    if (provider != longest) train(provider->entry, outcome);
    train(longest->entry, outcome);
    return predicted;
}
