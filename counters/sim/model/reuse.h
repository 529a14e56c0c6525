/* --working-set: the reuse distances of the lines that miss L1, from a sample that a hash of the
 * line picks, as in SHARDS (Waldspurger and others, 2015).
 *
 * No one rate suits both 64 KiB and 1 GiB, so there are two LRU stacks. Each thread has a near one,
 * with 1 line in 16, for the sizes of an L2. What that doesn't hold is judged by the process's far
 * one, with 1 line in 128. */
#pragma once

#include "base/sim_reuse.h"
#include "counters/sim/model/cpu/miss_group.h"
#include "counters/sim/model/cpu/prefetchers.h"
#include "counters/sim/model/reuse_stack.h"

struct reuse_process {
    struct reuse_stack far;
    bool busy; /* a thread is using `far` */
};

/* One use of a sampled line. The last three are as in struct reuse_counts. */
struct reuse_sample {
    uint32_t key;
    bool is_near; /* the near stack has counted it */
    uint8_t misses, l2_cost, llc_cost;
};

enum { REUSE_WAITING = 2048 };
_Static_assert(REUSE_SIZES < 64, "each bucket has a bit in new_buckets");

struct reuse_thread {
    struct reuse_process *process;
    struct reuse_stack near;
    struct prefetchers prefetchers;
    uint32_t waiting_count;
    uint64_t new_buckets;                       /* bit N: bucket N of `news` is not empty */
    struct reuse_histogram news;                /* not yet in the tally */
    struct reuse_sample waiting[REUSE_WAITING]; /* for the far stack */
};

/* As for the model itself, the memory is zeroed. */
size_t reuse_process_size(void);
size_t reuse_thread_size(void);
struct reuse_process *reuse_process_init(void *memory);
struct reuse_thread *reuse_thread_init(void *memory, struct reuse_process *process);

/* In the child of a fork. */
void reuse_forked(struct reuse_thread *thread);

/* The misses of L1, once the cpu model or the lru model has played them. */
void reuse_play_group(struct reuse_thread *thread, const struct miss_group *group);
void reuse_play_lru(struct reuse_thread *thread, const struct batch *batch);

/* Lines of one page that the kernel has brought into the caches. */
void reuse_warm(struct reuse_thread *thread, struct physical_line first, size_t count);

/* Adds what has been played since the last call. */
void reuse_report(struct reuse_thread *thread, struct model_tally *tally);
