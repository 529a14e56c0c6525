/* The events with the trait SIM_IN_BREAKDOWN. They have caches of their own, so that counting them
 * changes no other count. docs/model.md describes the mechanisms. */
#pragma once

#include "counters/sim/model/breakdown/group.h"
#include "counters/sim/model/cpu/pages.h"

/* A thread's first touches of pages that have not been paid for yet. */
struct first_touches {
    size_t count;
    uint32_t cost;
    /* In order, as far as there is room, which there is for one batch. */
    struct first_touch {
        uint32_t page, cost;
    } listed[2 * BATCH_RECORDS];
};

/* A thread's state. The memory of its fetcher follows. */
struct breakdown {
    struct stretch_group group;
    /* The counts that all of the group's stretches add to; if NULL, each has its own. */
    uint32_t *common_counts, *counts[GROUP_WORDS];
    bool has_summed_next; /* the next stretch is one whose sums have been counted */
    struct fetcher fetcher;
    struct predictor predictor;
    struct first_touches touches;
};

static inline uint32_t *counts_of_stretch(const struct breakdown *breakdown, size_t index) {
    return breakdown->common_counts ? breakdown->common_counts : breakdown->counts[index];
}

/* A process's state: the pages that it has given back, and whose next touch is a fault again. */
struct faults {
    uint64_t heap_end;
    uint64_t released_start, released_end; /* all lie between these */
    uint32_t released_count;
    bool released[(1 + MAX_LEAVES) * PAGES_PER_LEAF]; /* as in pages.entries */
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

/* predict.c: predicts the present group's branches, counts what that costs, and fills in
 * `redirected`. */
void predictor_play(struct breakdown *breakdown, const void *blocks);

/* fetch.c: the size is that of the tags and the bitmap. */
size_t fetcher_size(const struct model_config *config);
void fetcher_init(struct fetcher *fetcher, char *memory, const struct model_config *config);

/* Fetches the present group, after predictor_play. Its counts are final after fetcher_finish. */
void fetcher_play(struct breakdown *breakdown);
void fetcher_finish(struct fetcher *fetcher);

/* faults.c: the page of this address has just been made present. */
void faults_first_touch(struct model_thread *thread, uint64_t address);

/* Takes MEMORY_RELEASED or MEMORY_HEAP_END. */
void faults_change(struct model_process *process, const struct memory_change *change);

/* Before the first batch of an input: pays for the pages that a system call has filled. */
void faults_after_call(struct model_thread *thread, struct ledger *ledger);

/* For a batch whose misses have been played. `first` is the index of its first record. */
void faults_play(struct model_thread *thread, size_t first, struct ledger *ledger);
