/* What page faults cost. The data caches know nothing of pages that the program gives back, so such
 * a page faults again at the next access to it that misses L1. */
#include "counters/sim/model/state.h"

/* One fault maps 16 pages of a file, or a whole huge page, so each of those pays a share. */
static uint32_t fault_cost(const struct pages *pages, uint64_t address) {
    enum model_memory_event kind = pages_kind_at(pages, address);
    return kind == MEMORY_MAPPED_ZEROES || kind == MEMORY_PRESENT ? COST_FAULT : COST_SHARED_FAULT;
}

/* For a present page. NULL beyond the capacity of the page table. */
static bool *released_at(struct model_process *process, uint64_t address) {
    struct physical_line line = pages_look_up(&process->pages, address);
    if (!(line.page & PAGE_PRESENT)) line = pages_translate(&process->pages, address);
    size_t page = (line.tag & ~(uint32_t)PAGE_GENERATION) / LINES_PER_PAGE;
    return page < sizeof process->faults->released ? &process->faults->released[page] : NULL;
}

/* False if the page had not been released. */
static inline bool take_back(struct model_process *process, uint64_t address) {
    struct faults *faults = process->faults;
    if (address < faults->released_start || address >= faults->released_end) return false;
    bool *released = released_at(process, address);
    if (!released || !*released || !__atomic_exchange_n(released, false, __ATOMIC_RELAXED))
        return false;
    __atomic_sub_fetch(&faults->released_count, 1, __ATOMIC_RELAXED);
    return true;
}

void faults_first_touch(struct model_thread *thread, uint64_t address) {
    struct first_touches *touches = &thread->breakdown->touches;
    const struct pages *pages = &thread->process->pages;
    take_back(thread->process, address); /* it may have been mapped anew */
    if (pages_kind_at(pages, address) == MEMORY_PRESENT) return;
    struct first_touch touch = {(uint32_t)(address / PAGE_LENGTH), fault_cost(pages, address)};
    touches->cost += touch.cost;
    if (touches->count < sizeof touches->listed / sizeof touch)
        touches->listed[touches->count++] = touch;
}

static void release_page(struct model_process *process, uint64_t address) {
    struct faults *faults = process->faults;
    bool *released = released_at(process, address);
    if (!released || __atomic_exchange_n(released, true, __ATOMIC_RELAXED)) return;
    bool is_only = __atomic_fetch_add(&faults->released_count, 1, __ATOMIC_RELAXED) == 0;
    if (is_only || address < faults->released_start) faults->released_start = address;
    if (is_only || address >= faults->released_end) faults->released_end = address + PAGE_LENGTH;
}

static void release(struct model_process *process, uint64_t start, uint64_t end) {
    const uint64_t last_in_leaf = (uint64_t)(PAGES_PER_LEAF - 1) * PAGE_LENGTH;
    for (uint64_t address = (start + PAGE_LENGTH - 1) & -PAGE_LENGTH; address < end;
         address += PAGE_LENGTH) {
        if (!pages_has_leaf(&process->pages, address))
            address |= last_in_leaf;
        else if (pages_is_present(&process->pages, address))
            release_page(process, address);
    }
}

void faults_change(struct model_process *process, const struct memory_change *change) {
    if (change->event == MEMORY_RELEASED) {
        release(process, change->start, change->start + change->size);
        return;
    }
    release(process, change->start, process->faults->heap_end);
    process->faults->heap_end = change->start;
}

/* The counts for a record. `cut` moves on to the first cut after it. */
static uint32_t *counts_at_record(struct ledger *ledger, struct model_cut **cut, size_t record) {
    while (*cut < ledger->end && (*cut)->record <= record) ++*cut;
    return *cut < ledger->end ? (*cut)->counts : ledger->rest;
}

void faults_after_call(struct model_thread *thread, struct ledger *ledger) {
    struct first_touches *touches = &thread->breakdown->touches;
    (ledger->cuts < ledger->end ? ledger->cuts->counts : ledger->rest)[SIM_KERNEL_COST] +=
        touches->cost;
    touches->count = touches->cost = 0;
}

/* Gives each touch to the first miss in its page. */
static void pay_first_touches(struct model_thread *thread, size_t first, struct ledger *ledger) {
    struct first_touches *touches = &thread->breakdown->touches;
    const struct batch *batch = &thread->batch;
    const struct miss *miss = batch->misses, *end = miss + batch->miss_count;
    struct model_cut *cut = ledger->cuts;
    for (size_t i = 0; i < touches->count && ledger->cuts < ledger->end; i++) {
        struct first_touch touch = touches->listed[i];
        while (miss < end &&
               (uint32_t)(batch_address(batch, miss->origin) / PAGE_LENGTH) != touch.page)
            miss++;
        if (miss == end) break;
        counts_at_record(ledger, &cut, first + miss->origin / 2)[SIM_KERNEL_COST] += touch.cost;
        touches->cost -= touch.cost;
    }
    ledger->rest[SIM_KERNEL_COST] += touches->cost;
    touches->count = touches->cost = 0;
}

void faults_play(struct model_thread *thread, size_t first, struct ledger *ledger) {
    struct model_process *process = thread->process;
    const struct batch *batch = &thread->batch;
    if (thread->breakdown->touches.count) pay_first_touches(thread, first, ledger);
    if (!process->faults->released_count) return;
    struct model_cut *cut = ledger->cuts;
    for (const struct miss *miss = batch->misses; miss < batch->misses + batch->miss_count;
         miss++) {
        uint64_t address = batch_address(batch, miss->origin);
        if (take_back(process, address))
            counts_at_record(ledger, &cut, first + miss->origin / 2)[SIM_KERNEL_COST] +=
                fault_cost(&process->pages, address);
    }
}
