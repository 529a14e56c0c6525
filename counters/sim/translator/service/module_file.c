#include "counters/sim/translator/service/module_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "counters/sim/translator/task_memory.h"

/* An element of .eh_frame_hdr's table. Both are relative to that section. */
struct function_entry {
    int32_t start, description;
};

struct allocator_entry {
    uint32_t offset;
    struct allocator allocator;
};

struct module_file {
    const uint8_t *code;
    uint32_t size;
    bool is_vdso, uses_rseq;
    int64_t address; /* of offset 0, as the ELF file counts addresses */
    struct function_entry *functions;
    size_t function_count;
    int64_t table_offset; /* of .eh_frame_hdr from the module's start */
    struct allocator_entry *allocators;
    size_t allocator_count;
};

static void find_allocators(struct module_file *file, Elf *elf, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        uint64_t offset = symbol.st_value - (uint64_t)file->address;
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

/* Every linker writes this one form. The table only guides where units end, so no error in it can
 * make a translation wrong. */
static void read_functions(struct module_file *file, int fd, const GElf_Phdr *segment) {
    static const uint8_t usual_form[] = {1, 0x1b, 0x03, 0x3b};
    struct {
        uint8_t form[4];
        uint32_t frames, count;
    } header;
    off_t position = (off_t)segment->p_offset;
    if (pread(fd, &header, sizeof header, position) != sizeof header ||
        memcmp(header.form, usual_form, sizeof usual_form) != 0 || header.count > 1 << 24)
        return;
    file->functions = xcalloc(header.count + 1, sizeof *file->functions);
    ssize_t size = pread(fd, file->functions, header.count * sizeof *file->functions,
                         position + (off_t)sizeof header);
    file->function_count = size > 0 ? (size_t)size / sizeof *file->functions : 0;
    file->table_offset = (int64_t)(segment->p_vaddr - (uint64_t)file->address);
}

static void read_elf(struct module_file *file, int fd, const struct module_key *key, bool data) {
    Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment, table = {0};
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME) table = segment;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_offset < key->file_offset + key->size &&
            segment.p_offset + segment.p_filesz > key->file_offset)
            file->address = (int64_t)(segment.p_vaddr - segment.p_offset + key->file_offset);
    }
    if (table.p_type) read_functions(file, fd, &table);
    if (elf) read_sections(file, elf, data);
    elf_end(elf);
}

/* The path is the process's to choose, so nothing is opened for reading before it is known to be
 * the very file. */
static int open_if_same(const char *path, const struct file_identity *wanted) {
    int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
    struct stat status;
    if (handle < 0) return -1;
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode)) {
        struct file_identity found = file_identity_of(&status);
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
        if (memcmp(&found, wanted, sizeof found) == 0) fd = open(link, O_RDONLY | O_CLOEXEC);
    }
    close(handle);
    return fd;
}

static int open_mapped_file(const struct module_key *key, pid_t tid, uint64_t address) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "/proc/%d/exe", tid);
    int fd = open_if_same(path, &key->file);
    struct task_maps maps;
    if (fd >= 0 || !task_maps_open(&maps, tid)) return fd;
    struct task_mapping mapping = {0};
    while (mapping.end <= address && task_maps_next(&maps, &mapping)) {
    }
    if (mapping.end > address) fd = open_if_same(mapping.path, &key->file);
    task_maps_close(&maps);
    return fd;
}

/* Every process under one kernel has the same vDSO. */
static struct module_file *open_vdso(const struct module_key *key) {
    const uint8_t *code = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)code;
    if (!code || key->file_offset) return NULL;
    struct module_file *file = xcalloc(1, sizeof *file);
    *file = (struct module_file){
        .code = code, .size = (uint32_t)MIN(key->size, header->e_shoff), .is_vdso = true};
    return file;
}

struct module_file *module_file_open(const struct module_key *key, pid_t tid, uint64_t address,
                                     bool data) {
    if (key->size == 0 || key->size > INT32_MAX) return NULL;
    if (key->file.device == 0 && key->file.inode == 0) return open_vdso(key);
    int fd = open_mapped_file(key, tid, address);
    if (fd < 0) return NULL;
    struct module_file *file = NULL;
    void *code = mmap(NULL, key->size, PROT_READ, MAP_PRIVATE, fd, (off_t)key->file_offset);
    if (code != MAP_FAILED) {
        file = xcalloc(1, sizeof *file);
        *file = (struct module_file){.code = code, .size = (uint32_t)key->size};
        read_elf(file, fd, key, data);
    }
    close(fd);
    return file;
}

void module_file_close(struct module_file *file) {
    if (!file->is_vdso) munmap((void *)file->code, file->size);
    free(file->functions);
    free(file->allocators);
    free(file);
}

/* The file may have been cut short, which a plain load would answer with SIGBUS. */
size_t module_file_read(const struct module_file *file, int own_memory, uint32_t offset,
                        uint8_t *bytes, size_t size) {
    if (offset >= file->size) return 0;
    ssize_t copied =
        pread(own_memory, bytes, MIN(size, file->size - offset), (off_t)(file->code + offset));
    return copied > 0 ? (size_t)copied : 0;
}

uint32_t module_file_function_end(const struct module_file *file, uint32_t offset, bool *starts) {
    int64_t wanted = offset - file->table_offset;
    size_t next = 0;
    for (size_t high = file->function_count; next < high;) {
        size_t middle = (next + high) / 2;
        if (file->functions[middle].start <= wanted)
            next = middle + 1;
        else
            high = middle;
    }
    *starts = next > 0 && next < file->function_count && file->functions[next - 1].start == wanted;
    if (next == file->function_count) return file->size;
    return (uint32_t)MIN(file->functions[next].start + file->table_offset, file->size);
}

struct allocator module_file_allocator(const struct module_file *file, uint32_t offset) {
    for (size_t i = 0; i < file->allocator_count; i++)
        if (file->allocators[i].offset == offset) return file->allocators[i].allocator;
    return (struct allocator){0};
}

bool module_file_uses_rseq(const struct module_file *file) {
    return file->uses_rseq;
}
