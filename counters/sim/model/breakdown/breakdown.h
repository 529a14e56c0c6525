/* The events with the trait SIM_IN_BREAKDOWN. They have caches of their own, so that counting them
 * changes no other count. docs/model.md describes the mechanisms. */
#pragma once

#include "counters/sim/model/breakdown/fetch.h"
#include "counters/sim/model/breakdown/predictor.h"
#include "counters/sim/model/cpu/pages.h"

/* A thread's state. The tags of its caches follow. */
struct breakdown {
    struct fetcher fetcher;
    struct predictor predictor;
};

/* A process's state: what the first touch of each page will cost. */
struct faults {
    uint64_t heap_end;
    uint8_t owed[(1 + MAX_LEAVES) * PAGES_PER_LEAF]; /* an enum fault, as in pages.entries */
};

/* Where the counts of one model_play are gathered: each goes to the first cut after it, or else to
 * `rest`. */
struct ledger {
    struct model_cut *cuts, *end;
    uint32_t rest[SIM_COUNTS];
};

/* ledger.c */
void ledger_open(struct ledger *ledger, const struct model_input *input);

/* Turns the cuts' counts into running sums, and adds to the tally. */
void ledger_close(const struct ledger *ledger, uint64_t *counts);

/* stretches.c */
void stretches_play(struct model_thread *thread, const struct model_input *input,
                    struct ledger *ledger);

/* faults.c: the page of this address has no frame, so its next touch is a fault. */
void faults_owe(struct model_process *process, uint64_t address);

/* Takes MEMORY_RELEASED or MEMORY_HEAP_END. */
void faults_change(struct model_process *process, const struct memory_change *change);

/* For a batch whose misses have been played. `first` is the index of its first record. */
void faults_play(struct model_thread *thread, size_t first, struct ledger *ledger);
