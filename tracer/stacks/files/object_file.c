#include "tracer/stacks/files/object_file.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"

enum { BLOCK_BYTES = 8192 };

static size_t block_count(const struct object_file *binary) {
    return (size_t)binary->opened_as.st_size / BLOCK_BYTES + 1;
}

static bool read_headers(struct object_file *binary) {
    size_t count;
    GElf_Ehdr header;
    if (!gelf_getehdr(binary->elf, &header) || elf_getphdrnum(binary->elf, &count) != 0)
        return false;
    binary->entry = header.e_entry;
    binary->is_program = header.e_type == ET_EXEC;
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(binary->elf, (int)i, &segment); i++) {
        *APPEND(binary->segments, binary->segment_count) = segment;
        binary->is_program |= segment.p_type == PT_INTERP;
    }
    static const char *const plt_names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GElf_Shdr section;
    for (size_t i = 0; i < LENGTH(plt_names); i++)
        if (elf_section_named(binary->elf, plt_names[i], &section))
            *APPEND(binary->plt_sections, binary->plt_count) = section;
    return true;
}

struct object_file *object_file_adopt(int fd) {
    if (fd < 0) return NULL;
    struct object_file *binary = xcalloc(1, sizeof *binary);
    binary->fd = fd;
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (fstat(fd, &binary->opened_as) == 0 && elf_kind(binary->elf) == ELF_K_ELF &&
        read_headers(binary)) {
        binary->blocks = xcalloc(block_count(binary), sizeof *binary->blocks);
        return binary;
    }
    object_file_close(binary);
    return NULL;
}

struct object_file *object_file_open(const struct process_root *root, const char *path) {
    return object_file_adopt(process_root_open(root, path));
}

struct object_file *object_file_open_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0) return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    if (write(fd, header, size) == (ssize_t)size) return object_file_adopt(fd);
    close(fd);
    return NULL;
}

void object_file_close(struct object_file *binary) {
    if (!binary) return;
    for (size_t i = 0; binary->blocks && i < block_count(binary); i++) free(binary->blocks[i]);
    free(binary->blocks);
    free(binary->segments);
    free(binary->plt_sections);
    elf_end(binary->elf);
    close(binary->fd);
    free(binary);
}

bool object_file_intact(const struct object_file *binary) {
    const struct stat *then = &binary->opened_as;
    struct stat now;
    return fstat(binary->fd, &now) == 0 && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

bool object_file_address_of(const struct object_file *binary, uint64_t offset, uint64_t *address) {
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_offset >= segment->p_filesz) continue;
        *address = offset - segment->p_offset + segment->p_vaddr;
        return true;
    }
    return false;
}

const GElf_Phdr *object_file_segment(const struct object_file *binary, uint64_t address) {
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool object_file_is_plt(const struct object_file *binary, uint64_t address) {
    for (size_t i = 0; i < binary->plt_count; i++)
        if (address - binary->plt_sections[i].sh_addr < binary->plt_sections[i].sh_size)
            return true;
    return false;
}

/* A mapping starts at a page, so with lld it starts before its segment, inside the one before. */
bool object_file_bias(const struct object_file *binary, uint64_t start, uint64_t offset,
                      uint64_t *bias) {
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            offset >= segment->p_offset + segment->p_filesz)
            continue;
        *bias = start - offset + segment->p_offset - segment->p_vaddr;
        return true;
    }
    return false;
}

static const char *block_at(struct object_file *binary, uint64_t offset) {
    size_t index = offset / BLOCK_BYTES;
    if (index >= block_count(binary)) return NULL;
    if (binary->blocks[index]) return binary->blocks[index];
    char *block = xcalloc(1, BLOCK_BYTES);
    if (pread(binary->fd, block, BLOCK_BYTES, (off_t)(index * BLOCK_BYTES)) >= 0 &&
        object_file_intact(binary))
        return binary->blocks[index] = block;
    free(block);
    return NULL;
}

/* Points `recent` at the block that holds the address, cut to the address's segment. */
static bool move_to(struct object_file *binary, uint64_t address) {
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        uint64_t inside = address - segment->p_vaddr, offset = segment->p_offset + inside;
        if (segment->p_type != PT_LOAD || inside >= segment->p_filesz) continue;
        const char *block = block_at(binary, offset);
        if (!block) return false;
        size_t in_block = offset % BLOCK_BYTES, before = MIN(in_block, inside);
        binary->recent.address = address - before;
        binary->recent.bytes = block + in_block - before;
        /* An aligned word may reach past the end of its segment. */
        binary->recent.size =
            before + MIN(BLOCK_BYTES - in_block, segment->p_filesz - inside + sizeof(uint64_t));
        return true;
    }
    return false;
}

bool object_file_read(struct object_file *binary, uint64_t address, void *bytes, size_t size) {
    for (size_t done = 0, part; done < size; done += part, address += part) {
        if (address - binary->recent.address >= binary->recent.size && !move_to(binary, address))
            return false;
        size_t at = address - binary->recent.address;
        part = MIN(size - done, binary->recent.size - at);
        memcpy((char *)bytes + done, binary->recent.bytes + at, part);
    }
    return true;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0) return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS) continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0) return section;
    }
    return NULL;
}
