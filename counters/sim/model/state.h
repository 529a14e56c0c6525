/* What the model keeps for a process and for a thread. The tags of the caches follow each struct.
 * Fields that every process uses come first, so that a short one touches few pages. */
#pragma once

#include "counters/sim/model/cache.h"
#include "counters/sim/model/explain.h"
#include "counters/sim/model/prefetchers.h"
#include "counters/sim/model/sharing.h"

/* L1 and L2. Under the lru model a process has one pair, and otherwise each thread has. */
struct core_caches {
    struct cache l1, l2;
    uint32_t latest[LINES_PER_PAGE]; /* for list_changes in steps.h */
};

struct model_process {
    struct model_config config;
    struct stack_move stack;
    struct cache llc;
    struct core_caches lru_caches;
    uint32_t threads_made, threads_alive;
    struct pages pages;
    struct shared_lines shared;
};

enum { FIRST_TLB_ENTRIES = 64, SECOND_TLB_SETS = 128, SECOND_TLB_WAYS = 16 };

struct model_thread {
    struct model_process *process;
    struct core_caches *caches, own_caches;
    struct cache second_tlb;
    uint32_t first_tlb[FIRST_TLB_ENTRIES]; /* direct-mapped */
    uint32_t last_missed_line;
    uint64_t instructions;
    /* The values of `instructions` at the last demand miss of L2 and of the LLC, and the last walk.
     */
    uint64_t l2_missed_at, llc_missed_at, walked_at;
    struct sharer sharer;
    struct prefetchers prefetchers;
    struct batch batch;
    struct watched_lines watched;
    struct explainer explainer;
};
