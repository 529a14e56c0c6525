/* The table in .eh_frame_hdr, which lists a binary's functions in order even when it is stripped.
 * Addresses are those in the file's own tables, before relocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a function starts, and where its FDE in .eh_frame does. Both are relative to `base`. */
struct eh_frame_entry {
    int32_t function, fde;
};

/* Zeroed, it is empty. */
struct eh_frame_index {
    uint64_t base;
    struct eh_frame_entry *entries; /* for the owner to free */
    size_t count;
};

/* Reads the segment PT_GNU_EH_FRAME, given its p_offset, p_vaddr and p_filesz. Leaves the index
 * empty if the table is not in the one encoding that linkers write. */
bool eh_frame_index_read(struct eh_frame_index *index, int fd, uint64_t file_offset,
                         uint64_t address, uint64_t size);

/* How many functions start at or below an address. The last of them may hold it. */
size_t eh_frame_index_rank(const struct eh_frame_index *index, uint64_t address);

static inline uint64_t eh_frame_index_function(const struct eh_frame_index *index, size_t number) {
    return index->base + (uint64_t)index->entries[number].function;
}
