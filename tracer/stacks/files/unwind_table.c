#include "tracer/stacks/files/unwind_table.h"

#include <stdlib.h>

#include "base/memory.h"

enum { ENTRY_CODE_BYTES = 96 };

/* The start of a CIE or an FDE in .eh_frame. */
struct fde_header {
    uint32_t length;
    uint32_t cie;     /* 0 in a CIE, which describes no function */
    int32_t function; /* relative to this field */
    uint32_t function_size;
};

static uint64_t function_of(const struct fde_header *fde, uint64_t address) {
    return address + offsetof(struct fde_header, function) + fde->function;
}

static int compare_entries(const void *left, const void *right) {
    const struct eh_frame_entry *a = left, *b = right;
    return (a->function > b->function) - (a->function < b->function);
}

static void build_index(struct eh_frame_index *table, struct object_file *binary) {
    GElf_Shdr section;
    if (!elf_section_named(binary->elf, ".eh_frame", &section)) return;
    table->base = section.sh_addr;
    struct fde_header fde;
    for (uint64_t at = 0; at < section.sh_size; at += sizeof fde.length + fde.length) {
        if (!object_file_read(binary, table->base + at, &fde, sizeof fde) || !fde.length) break;
        if (!fde.cie) continue;
        *APPEND(table->entries, table->count) =
            (struct eh_frame_entry){(int32_t)function_of(&fde, at), (int32_t)at};
    }
    if (table->entries)
        qsort(table->entries, table->count, sizeof *table->entries, compare_entries);
}

void unwind_table_load(struct eh_frame_index *table, struct object_file *binary) {
    *table = (struct eh_frame_index){0};
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        if (segment->p_type == PT_GNU_EH_FRAME &&
            eh_frame_index_read(table, binary->fd, segment->p_offset, segment->p_vaddr,
                                segment->p_filesz))
            return;
    }
    build_index(table, binary);
}

bool unwind_table_find(const struct eh_frame_index *table, struct object_file *binary,
                       uint64_t address, uint64_t *start) {
    size_t rank = eh_frame_index_rank(table, address);
    struct fde_header fde;
    if (rank == 0 ||
        !object_file_read(binary, table->base + table->entries[rank - 1].fde, &fde, sizeof fde))
        return false;
    *start = eh_frame_index_function(table, rank - 1);
    return address - *start < fde.function_size;
}

bool unwind_table_is_entry(const struct eh_frame_index *table, struct object_file *binary,
                           uint64_t address) {
    uint64_t start;
    return binary->entry && address - binary->entry < ENTRY_CODE_BYTES &&
           !unwind_table_find(table, binary, address, &start);
}

uint64_t unwind_table_function(const struct eh_frame_index *table, struct object_file *binary,
                               uint64_t address) {
    uint64_t start;
    if (unwind_table_find(table, binary, address, &start)) return start;
    return unwind_table_is_entry(table, binary, address) ? binary->entry : address;
}
