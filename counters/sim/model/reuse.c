#include "counters/sim/model/reuse.h"

#include "counters/sim/model/cpu/costs.h"

enum {
    NEAR_BITS = 4, /* 1 line in 2 to the power of this is sampled */
    FAR_BITS = 7,
    NEAR_SIZE = 2 << 20,
    FAR_SIZE = 1 << 30,
    NEAR_DEPTH = NEAR_SIZE / SIM_LINE >> NEAR_BITS,
    FAR_DEPTH = FAR_SIZE / SIM_LINE >> FAR_BITS,
};

size_t reuse_process_size(void) {
    return sizeof(struct reuse_process) + reuse_stack_size(FAR_DEPTH);
}

size_t reuse_thread_size(void) {
    return sizeof(struct reuse_thread) + reuse_stack_size(NEAR_DEPTH);
}

struct reuse_process *reuse_process_init(void *memory) {
    struct reuse_process *process = memory;
    process->far = reuse_stack_at(process + 1, FAR_DEPTH, FAR_BITS);
    return process;
}

struct reuse_thread *reuse_thread_init(void *memory, struct reuse_process *process) {
    struct reuse_thread *thread = memory;
    thread->process = process;
    thread->near = reuse_stack_at(thread + 1, NEAR_DEPTH, NEAR_BITS);
    return thread;
}

/* If the fork caught another thread half-way through the far stack, the child starts a new one. */
void reuse_forked(struct reuse_thread *thread) {
    if (!thread->process->busy) return;
    __builtin_memset(thread->process, 0, reuse_process_size());
    reuse_process_init(thread->process);
}

/* Multiples of the golden ratio spread evenly, so any run of lines has very nearly its share. */
static bool is_sampled(uint32_t line, unsigned bits) {
    return line * 0x9e3779b1 >> (32 - bits) == 0;
}

/* The bytes that a cache needs to hold a sampled line and the others used since. */
static uint64_t size_for(uint32_t distance, unsigned bits) {
    return (distance + 1ULL) * SIM_LINE << bits;
}

static unsigned bucket_of(uint64_t size) {
    if (size <= REUSE_LEAST_SIZE) return 0;
    if (size > FAR_SIZE) return REUSE_SIZES;
    unsigned quarters = (size - 1) / (REUSE_LEAST_SIZE / 4);
    unsigned doublings = 31 - __builtin_clz(quarters / 4);
    return 4 * doublings + (quarters >> doublings) % 4 + 1;
}

static void count(struct reuse_thread *thread, uint64_t size, struct reuse_sample sample,
                  unsigned bits) {
    unsigned index = bucket_of(size);
    struct reuse_counts *bucket = &thread->news.buckets[index];
    bucket->lines += 1U << bits;
    bucket->misses += (unsigned)sample.misses << bits;
    bucket->l2_cost += (unsigned)sample.l2_cost << bits;
    bucket->llc_cost += (unsigned)sample.llc_cost << bits;
    thread->new_buckets |= 1ULL << index;
}

/* The model can't sleep, so while another thread has the far stack the samples go on waiting. */
static void play_waiting(struct reuse_thread *thread) {
    struct reuse_process *process = thread->process;
    if (!thread->waiting_count || __atomic_test_and_set(&process->busy, __ATOMIC_ACQUIRE)) return;
    for (uint32_t i = 0; i < thread->waiting_count; i++) {
        struct reuse_sample sample = thread->waiting[i];
        uint64_t size = size_for(reuse_stack_use(&process->far, sample.key), FAR_BITS);
        if (!sample.is_near)
            count(thread, size > NEAR_SIZE ? size : NEAR_SIZE + 1, sample, FAR_BITS);
    }
    thread->waiting_count = 0;
    __atomic_clear(&process->busy, __ATOMIC_RELEASE);
}

/* `line` is what is_sampled has picked. A sample for which there is no room to wait is lost. */
static void play(struct reuse_thread *thread, uint32_t line, struct reuse_sample sample) {
    uint64_t size = size_for(reuse_stack_use(&thread->near, sample.key), NEAR_BITS);
    sample.is_near = size <= NEAR_SIZE;
    if (sample.is_near) count(thread, size, sample, NEAR_BITS);
    if (!is_sampled(line, FAR_BITS)) return;
    if (thread->waiting_count == REUSE_WAITING) play_waiting(thread);
    if (thread->waiting_count < REUSE_WAITING) thread->waiting[thread->waiting_count++] = sample;
}

/* The model's prefetchers see only the misses of L2. These see all those of L1, and so tell what
 * would become of a line that hit L2 if that were smaller. */
__attribute__((always_inline)) static inline bool
is_foreseen(struct prefetchers *prefetchers, const struct miss_group *group, size_t index) {
    bool by_stride =
        stride_predicts(prefetchers, site_of(group->highs[index]), group->tags[index] * SIM_LINE);
    return stream_predicts(prefetchers, group_line(group, index)) | by_stride;
}

/* The cycles that a line would take from memory, had it not been fetched ahead. */
static uint32_t wait_for_memory(const struct miss *miss, uint32_t high) {
    if (miss->counted & COUNTS_LLC_MISS) return miss->cost;
    if (miss->counted & COUNTS_L2_MISS) return miss->cost * LATENCY_MEMORY / LATENCY_LLC;
    return high & HIGH_CHAINED ? LATENCY_MEMORY : LATENCY_MEMORY / PARALLEL_MISSES;
}

static struct reuse_sample priced(const struct miss_group *group, size_t index, bool foreseen) {
    const struct miss *miss = &group->misses[index];
    uint32_t high = group->highs[index];
    bool ahead = miss->evidence & ACCESS_MISSED_L2 ? miss->evidence & ACCESS_PREFETCHED
                                                   : kind_of(high) == RECORD_HINT || foreseen;
    uint32_t from_memory = ahead ? TRANSFER_MEMORY : wait_for_memory(miss, high);
    uint32_t from_llc = from_memory * LATENCY_LLC / LATENCY_MEMORY;
    if (from_llc < TRANSFER_LLC) from_llc = TRANSFER_LLC;
    uint32_t from_l2 = from_llc == LATENCY_LLC ? LATENCY_L2 : TRANSFER_L2;
    return (struct reuse_sample){.key = group->tags[index],
                                 .misses = !ahead,
                                 .l2_cost = from_llc - from_l2,
                                 .llc_cost = from_memory - from_llc};
}

/* Lines are picked by their frame, so address randomisation doesn't change the sample. The others
 * only train the prefetchers, in a loop from which the compiler drops the predicting. */
void reuse_play_group(struct reuse_thread *thread, const struct miss_group *group) {
    for (size_t i = 0, end = group->count; i < end; i++) {
        for (; i < end && !is_sampled(group->frame_lines[i], NEAR_BITS); i++)
            is_foreseen(&thread->prefetchers, group, i);
        if (i == end) return;
        bool foreseen = is_foreseen(&thread->prefetchers, group, i);
        play(thread, group->frame_lines[i], priced(group, i, foreseen));
    }
}

void reuse_play_lru(struct reuse_thread *thread, const struct batch *batch) {
    for (size_t i = 0; i < batch->miss_count; i++) {
        uint64_t address = batch_address(batch, batch->misses[i].origin);
        uint32_t key = line_key(address, address >> 32);
        if (is_sampled(key, NEAR_BITS))
            play(thread, key, (struct reuse_sample){.key = key, .misses = 1});
    }
}

void reuse_warm(struct reuse_thread *thread, struct physical_line first, size_t count) {
    for (uint32_t i = 0, line = frame_line(first); i < count; i++)
        if (is_sampled(line + i, NEAR_BITS))
            play(thread, line + i, (struct reuse_sample){.key = first.tag + i});
}

void reuse_report(struct reuse_thread *thread, struct model_tally *tally) {
    play_waiting(thread);
    for (; thread->new_buckets; thread->new_buckets &= thread->new_buckets - 1) {
        int index = __builtin_ctzll(thread->new_buckets);
        reuse_counts_add(&tally->reuse.buckets[index], thread->news.buckets[index]);
        thread->news.buckets[index] = (struct reuse_counts){0};
        tally->has_reuse = true;
    }
}
