/* The cpu model beyond L1: the TLB, L2 and the LLC by frame, and what each miss costs. */
#include "counters/sim/model/cpu/miss_group.h"
#include "counters/sim/model/stages.h"
#include "counters/sim/model/state.h"

/* How many records after a miss are searched for a chained access to its line. */
enum { CHAIN_LOOKAHEAD = 8 };

static uint32_t least(uint32_t one, uint32_t other) {
    return one < other ? one : other;
}

static uint32_t most(uint32_t one, uint32_t other) {
    return one > other ? one : other;
}

/* Finds each miss's page. A page fault changes the caches, so it must come first in its group: the
 * group is cut short before any later one. */
static void translate(struct model_thread *thread, struct miss_group *group) {
    struct pages *pages = &thread->process->pages;
    const struct batch *batch = &thread->batch;
    uint64_t first = batch_address(batch, group->misses[0].origin);
    if (!(pages_look_up(pages, first).page & PAGE_PRESENT) &&
        !(pages_translate(pages, first).page & PAGE_PRESENT))
        warm_fault(thread, first);
    if (AVX2_STAGE(thread->process->config.vectors, find_pages, group, pages, batch)) return;
    for (size_t i = 0; i < group->count; i++) {
        if (group->pages[i] & PAGE_PRESENT) continue;
        struct physical_line line =
            pages_translate(pages, batch_address(batch, group->misses[i].origin));
        group->pages[i] = line.page;
        group->tags[i] = line.tag;
        if (!(line.page & PAGE_PRESENT) && i > 0) group->count = i;
    }
}

/* In `sum += node->value; node = node->next` the first load misses, and the second waits for it. */
static bool holds_up_a_chain(const struct batch *batch, size_t record) {
    const struct record_halves *missed = batch->records + record;
    if (missed->high & HIGH_CHAINED) return true;
    uint32_t chained = 0;
    for (size_t i = least(batch->record_count - 1 - record, CHAIN_LOOKAHEAD); i > 0; i--)
        chained |= missed[i].high & -(uint32_t)((missed[i].low ^ missed->low) < SIM_LINE);
    return chained & HIGH_CHAINED;
}

/* The part of a latency that is left when it overlaps with the last event of its kind. */
static uint32_t overlapped(uint32_t latency, uint64_t instructions_since, uint32_t parallel) {
    uint32_t gap = instructions_since < OVERLAP_WINDOW ? instructions_since : OVERLAP_WINDOW;
    return latency * most(gap, OVERLAP_WINDOW / parallel) / OVERLAP_WINDOW;
}

static void price_l2_miss(struct model_thread *thread, struct miss *miss, struct physical_line line,
                          bool from_memory) {
    const struct batch *batch = &thread->batch;
    size_t record = miss->origin / 2;
    uint32_t high = batch->records[record].high;
    uint32_t latency = from_memory ? LATENCY_MEMORY : LATENCY_LLC;
    uint32_t transfer = from_memory ? TRANSFER_MEMORY : TRANSFER_LLC;
    uint32_t step = stride_predicts(&thread->prefetchers, site_of(high),
                                    (uint32_t)batch_address(batch, miss->origin));
    if (stream_predicts(&thread->prefetchers, line)) step = SIM_LINE;

    uint64_t now = batch_time(batch, record);
    uint64_t since = now - (from_memory ? thread->llc_missed_at : thread->l2_missed_at);
    uint32_t wait;
    miss->evidence |= ACCESS_MISSED_L2;
    if (step || kind_of(high) == RECORD_HINT) {
        wait = step ? latency * step / PREFETCH_REACH : latency;
        if (!(high & HIGH_CHAINED) || !step) wait = least(wait, latency / PARALLEL_MISSES);
        miss->evidence |= ACCESS_PREFETCHED;
        miss->counted |= COUNTS_PREFETCHED_LINE;
    } else {
        bool dependent = holds_up_a_chain(batch, record);
        wait = dependent ? latency : overlapped(latency, since, PARALLEL_MISSES);
        miss->evidence |= dependent ? ACCESS_DEPENDENT : 0;
        miss->counted |= COUNTS_L2_MISS | (from_memory ? COUNTS_LLC_MISS : 0);
        thread->l2_missed_at = now;
        if (from_memory) thread->llc_missed_at = now;
    }
    miss->cost = most(wait, transfer);
}

static void play_caches(struct model_thread *thread, const struct miss_group *group) {
    const struct model_process *process = thread->process;
    const struct cache *l2 = &thread->caches->l2;
    uint32_t l2_missed[GROUP_ROOM], llc_missed[GROUP_ROOM];
    uint32_t sets[MISS_GROUP], tags[MISS_GROUP];
    struct lookups lookups = {group->frame_lines, group->tags, l2->sets - 1, group->count};
    if (l2->sets & (l2->sets - 1)) {
        for (size_t i = 0; i < group->count; i++) sets[i] = cache_set(l2, group->frame_lines[i]);
        lookups = (struct lookups){sets, group->tags, UINT32_MAX, group->count};
    }
    size_t count = STAGE(process->config.vectors, look_up, l2, &lookups, l2_missed);
    if (count == 0) return;

    for (size_t i = 0; i < count; i++) {
        tags[i] = group->tags[l2_missed[i]];
        sets[i] = cache_set(&process->llc, llc_line(group_line(group, l2_missed[i])));
        __builtin_prefetch(process->llc.tags + (size_t)sets[i] * process->llc.stride);
    }
    size_t llc_count = STAGE(process->config.vectors, look_up, &process->llc,
                             &(struct lookups){sets, tags, UINT32_MAX, count}, llc_missed);
    llc_missed[llc_count] = UINT32_MAX;
    for (size_t i = 0, next = 0; i < count; i++) {
        bool from_memory = llc_missed[next] == i;
        next += from_memory;
        price_l2_miss(thread, &group->misses[l2_missed[i]], group_line(group, l2_missed[i]),
                      from_memory);
    }
}

static bool waits_for_tlb(const struct miss_group *group, size_t index) {
    return ((group->highs[index] & HIGH_CHAINED) |
            (group->misses[index].evidence & ACCESS_DEPENDENT)) != 0;
}

static void play_tlb(struct model_thread *thread, struct miss_group *group) {
    const struct batch *batch = &thread->batch;
    uint32_t sets[MISS_GROUP], tags[MISS_GROUP], missed[GROUP_ROOM], walks[GROUP_ROOM];
    size_t count = AVX2_STAGE(thread->process->config.vectors, play_first_tlb, group,
                              thread->first_tlb, missed);
    if (count == 0) return;
    for (size_t i = 0; i < count; i++) {
        size_t index = missed[i];
        sets[i] = group->tlb_sets[index];
        tags[i] = group->tlb_tags[index];
        group->misses[index].tlb_cost =
            waits_for_tlb(group, index) ? LATENCY_SECOND_TLB : TRANSFER_SECOND_TLB;
    }
    count = STAGE(thread->process->config.vectors, look_up, &thread->second_tlb,
                  &(struct lookups){sets, tags, SECOND_TLB_SETS - 1, count}, walks);
    for (size_t i = 0; i < count; i++) {
        struct miss *miss = &group->misses[missed[walks[i]]];
        uint64_t now = batch_time(batch, miss->origin / 2);
        miss->tlb_cost +=
            waits_for_tlb(group, missed[walks[i]])
                ? LATENCY_PAGE_WALK
                : overlapped(LATENCY_PAGE_WALK, now - thread->walked_at, PARALLEL_WALKS);
        miss->evidence |= ACCESS_MISSED_TLB;
        miss->counted |= COUNTS_TLB_MISS;
        thread->walked_at = now;
    }
}

/* A prefetch instruction is no access, so it has no misses. It still costs, and fetches lines. */
static void discount_prefetches(struct batch *batch) {
    for (size_t i = 0; i < batch->miss_count; i++)
        if (kind_of(batch->records[batch->misses[i].origin / 2].high) == RECORD_HINT)
            batch->misses[i].counted &= COUNTS_PREFETCHED_LINE;
}

void cpu_play_misses(struct model_thread *thread) {
    struct batch *batch = &thread->batch;
    for (size_t i = 0; i < GROUP_LANES; i++) batch->misses[batch->miss_count + i].origin = 0;
    struct miss_group group;
    for (size_t first = 0; first < batch->miss_count; first += group.count) {
        group.misses = batch->misses + first;
        group.count = least(batch->miss_count - first, MISS_GROUP);
        translate(thread, &group);
        AVX2_STAGE(thread->process->config.vectors, price_l2_hits, &group,
                   thread->last_missed_line);
        thread->last_missed_line = group.frame_lines[group.count - 1];
        play_caches(thread, &group);
        play_tlb(thread, &group);
        if (thread->reuse) reuse_play_group(thread->reuse, &group);
    }
    if (batch->hint_count) discount_prefetches(batch);
}
