/* Narrows the records of accesses with an AVX-512 mask to the elements that were active. Translated
 * code can't do that without touching the flags, so it records the whole vector and logs the mask.
 */
#include "counters/sim/translator/runtime/counting/counting.h"

/* As many bits at the bottom as the mask has anywhere. */
static uint64_t packed(uint64_t mask) {
    uint64_t bits = 0;
    for (; mask; mask &= mask - 1) bits = 2 * bits + 1;
    return bits;
}

static uint64_t active_lanes(const struct mask_entry *entry) {
    return entry->mask & UINT64_MAX >> (64 - entry->lanes);
}

static uint64_t narrowed(uint64_t record, const struct mask_entry *entry) {
    uint64_t mask = active_lanes(entry);
    uint64_t tag = record >> RECORD_TAG_SHIFT, address = record % (1ULL << RECORD_TAG_SHIFT);
    if (!mask) return record_of(address, RECORD_HINT << TAG_KIND_SHIFT | HINT_NONE);
    if (entry->packs) mask = packed(mask);
    uint64_t first = __builtin_ctzll(mask), end = 64 - __builtin_clzll(mask);
    return record_of_bytes(address + first * entry->element_size,
                           (end - first) * entry->element_size, tag & -RECORD_SIZE_CLASSES);
}

void masks_apply(struct thread *thread, size_t record_count) {
    uint64_t *journal = thread_journal(thread);
    for (const struct mask_entry *entry = thread->counting.masks; entry < thread->masks_end;
         entry++) {
        size_t index = records_before(entry->cursor + entry->records_ahead * RECORD_SIZE);
        /* If the instruction faulted, its record is missing or has been written over. */
        unsigned size_class = record_size_class(entry->lanes * entry->element_size);
        if (index < record_count &&
            (journal[index] >> RECORD_TAG_SHIFT) % RECORD_SIZE_CLASSES == size_class)
            journal[index] = narrowed(journal[index], entry);
    }
}

uint64_t masks_count_empty(const struct thread *thread) {
    uint64_t count = 0;
    for (const struct mask_entry *entry = thread->counting.masks; entry < thread->masks_end;
         entry++)
        count += !active_lanes(entry);
    return count;
}
