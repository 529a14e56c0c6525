#include "tracer/stacks/files/unwind_table.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/memory.h"

enum { ENTRY_CODE_BYTES = 96 };

/* The start of .eh_frame_hdr, in the encodings that every linker writes. */
struct index_header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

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

static bool use_index(struct unwind_table *table, struct object_file *binary,
                      const GElf_Phdr *segment) {
    struct index_header header;
    if (!object_file_read(binary, segment->p_vaddr, &header, sizeof header) ||
        header.version != 1 || header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    table->base = segment->p_vaddr;
    table->address = segment->p_vaddr + sizeof header;
    table->count = header.count;
    return true;
}

static int compare_entries(const void *left, const void *right) {
    const struct unwind_entry *a = left, *b = right;
    return (a->function > b->function) - (a->function < b->function);
}

static void build_index(struct unwind_table *table, struct object_file *binary) {
    GElf_Shdr section;
    if (!elf_section_named(binary->elf, ".eh_frame", &section)) return;
    table->base = section.sh_addr;
    struct fde_header fde;
    for (uint64_t at = 0; at < section.sh_size; at += sizeof fde.length + fde.length) {
        if (!object_file_read(binary, table->base + at, &fde, sizeof fde) || !fde.length) break;
        if (!fde.cie) continue;
        *APPEND(table->built, table->count) =
            (struct unwind_entry){(int32_t)function_of(&fde, at), (int32_t)at};
    }
    if (table->built) qsort(table->built, table->count, sizeof *table->built, compare_entries);
}

void unwind_table_load(struct unwind_table *table, struct object_file *binary) {
    *table = (struct unwind_table){0};
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        if (segment->p_type == PT_GNU_EH_FRAME && use_index(table, binary, segment)) return;
    }
    build_index(table, binary);
}

void unwind_table_clear(struct unwind_table *table) {
    free(table->built);
    *table = (struct unwind_table){0};
}

static bool read_entry(const struct unwind_table *table, struct object_file *binary, size_t index,
                       struct unwind_entry *entry) {
    if (!table->built)
        return object_file_read(binary, table->address + index * sizeof *entry, entry,
                                sizeof *entry);
    *entry = table->built[index];
    return true;
}

static bool search(const struct unwind_table *table, struct object_file *binary, uint64_t address,
                   uint64_t *start) {
    struct unwind_entry entry;
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (!read_entry(table, binary, middle, &entry)) return false;
        if (address < table->base + entry.function)
            high = middle;
        else
            low = middle + 1;
    }
    struct fde_header fde;
    if (low == 0 || !read_entry(table, binary, low - 1, &entry) ||
        !object_file_read(binary, table->base + entry.fde, &fde, sizeof fde))
        return false;
    *start = table->base + entry.function;
    return address - *start < fde.function_size;
}

bool unwind_table_is_entry(const struct unwind_table *table, struct object_file *binary,
                           uint64_t address) {
    uint64_t start;
    return binary->entry && address - binary->entry < ENTRY_CODE_BYTES &&
           !search(table, binary, address, &start);
}

uint64_t unwind_table_function(const struct unwind_table *table, struct object_file *binary,
                               uint64_t address) {
    uint64_t start;
    if (search(table, binary, address, &start)) return start;
    return unwind_table_is_entry(table, binary, address) ? binary->entry : address;
}
