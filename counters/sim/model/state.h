/* What the model keeps for a process and for a thread. The tags of the caches follow each struct.
 * Most of each is never touched by a short process. */
#pragma once

#include "counters/sim/model/cache.h"
#include "counters/sim/model/cpu/explain.h"
#include "counters/sim/model/cpu/group.h"
#include "counters/sim/model/cpu/prefetchers.h"
#include "counters/sim/model/cpu/sharing.h"

struct model_process {
    struct model_config config;
    struct stack_move stack;
    struct cache llc;
    struct core_caches lru_caches;
    uint32_t threads_made, threads_alive;
    struct pages pages;
    struct shared_lines shared;
};

enum { SECOND_TLB_SETS = 128, SECOND_TLB_WAYS = 16 };

struct model_thread {
    struct batch batch;
    struct model_process *process;
    struct core_caches *caches, own_caches;
    struct cache second_tlb;
    uint32_t first_tlb[FIRST_TLB_ENTRIES]; /* direct-mapped */
    uint32_t last_missed_line;
    uint64_t instructions;
    /* The values of `instructions` at the last demand miss of L2 and of the LLC, and the last walk.
     */
    uint64_t l2_missed_at, llc_missed_at, walked_at;
    struct prefetchers prefetchers;
    struct sharer sharer;
    struct explainer explainer;
};
