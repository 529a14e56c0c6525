/* What the model keeps for a process and for a thread, and the functions that its files share. The
 * tags of the caches follow each struct. Most of each is never touched by a short process. */
#pragma once

#include "counters/sim/model/breakdown/breakdown.h"
#include "counters/sim/model/cache.h"
#include "counters/sim/model/cpu/explain.h"
#include "counters/sim/model/cpu/miss_group.h"
#include "counters/sim/model/cpu/prefetchers.h"
#include "counters/sim/model/cpu/sharing.h"
#include "counters/sim/model/reuse.h"

struct model_process {
    struct model_config config;
    struct stack_move stack;
    struct cache llc;
    struct core_caches lru_caches;
    uint32_t threads_made, threads_alive;
    uint64_t real_faults, peak_pages; /* from struct real_faults */
    struct reuse_process *reuse;      /* NULL without --working-set */
    struct faults *faults;            /* NULL without --breakdown */
    struct shared_mappings shared_mappings;
    struct pages pages;
    struct shared_lines shared;
};

enum { SECOND_TLB_SETS = 128, SECOND_TLB_WAYS = 16 };

struct model_thread {
    struct batch batch;
    struct model_process *process;
    struct core_caches *caches, own_caches;
    struct reuse_thread *reuse;  /* NULL without --working-set */
    struct breakdown *breakdown; /* NULL without --breakdown */
    struct cache second_tlb;
    uint32_t first_tlb[FIRST_TLB_ENTRIES]; /* direct-mapped */
    uint32_t last_missed_line;
    bool expects_evictions; /* the last batch had some */
    /* After a skip: how many more pages may be new in this input, and in its last huge page. */
    uint32_t new_pages_left, new_huge_pages_left;
    uint64_t instructions;
    /* `instructions` at the last demand miss of L2 and of the LLC, and at the last page walk. */
    uint64_t l2_missed_at, llc_missed_at, walked_at;
    struct prefetchers prefetchers;
    struct sharer sharer, process_sharer;
    struct explainer explainer;
};

/* The cpu model indexes L1 by frame, unless a line's offset in its page already gives the set. */
static inline uint32_t l1_set_of(struct model_thread *thread, uint64_t address) {
    const struct cache *l1 = &thread->caches->l1;
    if (thread->process->config.kind == MODEL_LRU || LINES_PER_PAGE % l1->sets == 0)
        return cache_divide(l1, address / SIM_LINE).set;
    return cache_set(l1, frame_line(pages_translate(&thread->process->pages, address)));
}

/* After a skip: about how many pages the process uses, with those that the model has not seen. */
static inline uint64_t footprint_pages(const struct model_process *process) {
    uint64_t seen = process->pages.page_count;
    uint64_t touched = seen > process->real_faults ? seen : process->real_faults;
    return touched < process->peak_pages ? touched : process->peak_pages;
}

static inline uint64_t cache_pages(const struct cache *cache) {
    return (uint64_t)cache->sets * cache->ways / LINES_PER_PAGE;
}

/* lru.c and cpu/cpu.c: play the batch's misses of L1 through the outer levels, and fill in what
 * each miss counts and costs. */
void lru_play_misses(struct model_thread *thread);
void cpu_play_misses(struct model_thread *thread);

/* cpu/warm.c: the lines that are in the caches after the kernel has handled the first touch of a
 * page, has copied to the program's memory, or has moved pages to other addresses. */
void warm_fault(struct model_thread *thread, uint64_t address);
void warm_fill(struct model_thread *thread, uint64_t start, uint64_t size);
void warm_move(struct model_thread *thread, uint64_t from, uint64_t to, uint64_t size);

/* sampler.c: finds and describes the sampled access, in a batch that has been played and has made
 * the count grow by `to_go` or more. `first` is the index of the batch's first record. */
void sampler_pick(const struct model_thread *thread, size_t first, struct model_sampler *sampler);
