#include "counters/sim/translator/service/module_file.h"

#include <gelf.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/eh_frame.h"
#include "base/memory.h"
#include "base/task_memory.h"

struct allocator_entry {
    uint32_t offset;
    struct allocator allocator;
};

struct module_file {
    const uint8_t *code;
    uint32_t size;
    bool is_vdso, unmapped, uses_rseq;
    uint64_t address;                /* of offset 0, as the ELF file counts addresses */
    struct eh_frame_index functions; /* only a guide to where units end */
    struct allocator_entry *allocators;
    size_t allocator_count;
};

static void find_allocators(struct module_file *file, Elf *elf, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        uint64_t offset = symbol.st_value - file->address;
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_shndx || offset >= file->size)
            continue;
        const char *name = elf_strptr(elf, names, symbol.st_name);
        struct allocator allocator = allocator_named(name ? name : "");
        if (allocator.log_kind)
            *APPEND(file->allocators, file->allocator_count) =
                (struct allocator_entry){(uint32_t)offset, allocator};
    }
}

static void read_sections(struct module_file *file, Elf *elf, bool data) {
    size_t section_names;
    if (elf_getshdrstrndx(elf, &section_names) != 0) return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header)) continue;
        const char *name = elf_strptr(elf, section_names, header.sh_name);
        file->uses_rseq |= name && strncmp(name, "__rseq_cs", strlen("__rseq_cs")) == 0;
        if (data && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            find_allocators(file, elf, section, header.sh_link);
    }
}

static void read_elf(struct module_file *file, int fd, const struct module_key *key, bool data) {
    Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment, table = {0};
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME) table = segment;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_offset < key->file_offset + key->size &&
            segment.p_offset + segment.p_filesz > key->file_offset)
            file->address = segment.p_vaddr - segment.p_offset + key->file_offset;
    }
    if (table.p_type)
        eh_frame_index_read(&file->functions, fd, table.p_offset, table.p_vaddr, table.p_filesz);
    if (elf) read_sections(file, elf, data);
    elf_end(elf);
}

struct module_file *module_file_map(int fd, const struct module_key *key, bool data) {
    void *code = mmap(NULL, key->size, PROT_READ, MAP_PRIVATE, fd, (off_t)key->file_offset);
    if (code == MAP_FAILED) return NULL;
    struct module_file *file = xcalloc(1, sizeof *file);
    *file = (struct module_file){.code = code, .size = (uint32_t)key->size};
    read_elf(file, fd, key, data);
    return file;
}

/* Every process under one kernel has the same vDSO. */
struct module_file *module_file_of_vdso(const struct module_key *key) {
    const uint8_t *code = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)code;
    if (!code || key->file_offset) return NULL;
    struct module_file *file = xcalloc(1, sizeof *file);
    *file = (struct module_file){
        .code = code, .size = (uint32_t)MIN(key->size, header->e_shoff), .is_vdso = true};
    return file;
}

void module_file_unmap(struct module_file *file) {
    if (!file->is_vdso && !__atomic_exchange_n(&file->unmapped, true, __ATOMIC_SEQ_CST))
        munmap((void *)file->code, file->size);
}

void module_file_destroy(struct module_file *file) {
    module_file_unmap(file);
    free(file->functions.entries);
    free(file->allocators);
    free(file);
}

/* A plain load would fault if the file has been cut short or unmapped. In the second case the
 * addresses may hold something else by now, so `unmapped` is tested after the copy. */
size_t module_file_read(const struct module_file *file, uint32_t offset, void *bytes, size_t size) {
    if (offset >= file->size) return 0;
    size_t copied = task_memory_read(getpid(), (uintptr_t)file->code + offset, bytes,
                                     MIN(size, file->size - offset));
    return __atomic_load_n(&file->unmapped, __ATOMIC_SEQ_CST) ? 0 : copied;
}

uint64_t module_file_checksum(const struct module_file *file) {
    uint64_t words[8192], sum = 0;
    size_t size;
    for (uint32_t offset = 0; (size = module_file_read(file, offset, words, sizeof words));
         offset += size)
        for (size_t i = 0; i < size / sizeof *words; i++)
            sum = (sum ^ sum >> 32 ^ words[i]) * HASH_MULTIPLIER;
    return sum;
}

uint32_t module_file_function_end(const struct module_file *file, uint32_t offset, bool *starts) {
    const struct eh_frame_index *functions = &file->functions;
    uint64_t address = file->address + offset;
    size_t next = eh_frame_index_rank(functions, address);
    *starts = next > 0 && next < functions->count &&
              eh_frame_index_function(functions, next - 1) == address;
    if (next == functions->count) return file->size;
    return (uint32_t)MIN(eh_frame_index_function(functions, next) - file->address, file->size);
}

struct allocator module_file_allocator(const struct module_file *file, uint32_t offset) {
    for (size_t i = 0; i < file->allocator_count; i++)
        if (file->allocators[i].offset == offset) return file->allocators[i].allocator;
    return (struct allocator){0};
}

bool module_file_uses_rseq(const struct module_file *file) {
    return file->uses_rseq;
}
