/* What page faults cost. A fault is owed from when a page has no frame, and is charged at the next
 * access to it that misses L1. */
#include "counters/sim/model/state.h"

enum fault { FAULT_NONE, FAULT_ZEROES, FAULT_OF_MANY };

/* One fault maps 16 pages of a file, or a whole huge page, so each of those pays a share. */
static const uint16_t fault_costs[] = {
    [FAULT_ZEROES] = COST_FAULT, [FAULT_OF_MANY] = COST_SHARED_FAULT};

/* NULL beyond the capacity of the page table. */
static uint8_t *owed_at(struct model_process *process, uint64_t address) {
    struct physical_line line = pages_look_up(&process->pages, address);
    if (!(line.page & PAGE_PRESENT)) line = pages_translate(&process->pages, address);
    size_t page = (line.tag & ~(uint32_t)PAGE_GENERATION) / LINES_PER_PAGE;
    return page < sizeof process->faults->owed ? &process->faults->owed[page] : NULL;
}

void faults_owe(struct model_process *process, uint64_t address) {
    uint8_t *owed = owed_at(process, address);
    enum model_memory_event kind = pages_kind_at(&process->pages, address);
    if (owed && kind != MEMORY_PRESENT)
        *owed = kind == MEMORY_MAPPED_ZEROES ? FAULT_ZEROES : FAULT_OF_MANY;
}

static void release(struct model_process *process, uint64_t start, uint64_t end) {
    const uint64_t last_in_leaf = (uint64_t)(PAGES_PER_LEAF - 1) * PAGE_LENGTH;
    for (uint64_t address = (start + PAGE_LENGTH - 1) & -PAGE_LENGTH; address < end;
         address += PAGE_LENGTH) {
        if (!pages_has_leaf(&process->pages, address))
            address |= last_in_leaf;
        else if (pages_is_present(&process->pages, address))
            faults_owe(process, address);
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

void faults_play(struct model_thread *thread, size_t first, struct ledger *ledger) {
    const struct batch *batch = &thread->batch;
    struct model_cut *cut = ledger->cuts;
    for (const struct miss *miss = batch->misses; miss < batch->misses + batch->miss_count;
         miss++) {
        uint8_t *owed = owed_at(thread->process, batch_address(batch, miss->origin));
        if (!owed || *owed == FAULT_NONE) continue;
        while (cut < ledger->end && cut->record <= first + miss->origin / 2) cut++;
        (cut < ledger->end ? cut->counts : ledger->rest)[SIM_KERNEL_COST] += fault_costs[*owed];
        *owed = FAULT_NONE;
    }
}
