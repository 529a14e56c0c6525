#include "tracer/stacks/files/debug_info.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */

bool debug_info_root_has_files(const struct process_root *root) {
    char *folder = xasprintf("%s" DEBUG_ROOT, process_root_prefix(root));
    bool has_files = access(folder, X_OK) == 0 && !file_is_same(folder, DEBUG_ROOT);
    free(folder);
    return has_files;
}

static bool has_build_id(Elf *elf, const void *id, ssize_t size) {
    const void *own;
    return size > 0 && dwelf_elf_gnu_build_id(elf, &own) == size && memcmp(own, id, size) == 0;
}

/* The CRC-32 of a whole file, as .gnu_debuglink has it. */
static uint32_t checksum_of(int fd) {
    uint32_t table[256], checksum = UINT32_MAX;
    for (uint32_t byte = 0; byte < LENGTH(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    uint8_t bytes[1 << 16];
    ssize_t size;
    for (off_t at = 0; (size = pread(fd, bytes, sizeof bytes, at)) > 0; at += size)
        for (ssize_t i = 0; i < size; i++)
            checksum = checksum >> 8 ^ table[(checksum ^ bytes[i]) & 0xff];
    return ~checksum;
}

static bool belongs_to(const struct object_file *file, const struct object_file *binary,
                       uint32_t checksum) {
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &id);
    return size > 0 ? has_build_id(file->elf, id, size) : checksum_of(file->fd) == checksum;
}

/* dwfl_standard_find_debuginfo follows .gnu_debuglink too, but it goes on to ask debuginfod, and
 * maps the file, which the command may be rewriting. Returns whether it is under DEBUG_ROOT. */
static bool follow_debug_link(struct debug_info *info, const struct object_file *binary,
                              const struct process_root *root, const char *path) {
    static const struct {
        const char *before, *after; /* the binary's folder */
    } folders[] = {{"", ""}, {"", "/.debug"}, {DEBUG_ROOT, ""}};
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; name && slash && i < LENGTH(folders); i++) {
        char *candidate = xasprintf("%s%.*s%s/%s", folders[i].before, (int)(slash - path), path,
                                    folders[i].after, name);
        struct object_file *file =
            strcmp(candidate, path) ? object_file_open(root, candidate) : NULL;
        free(candidate);
        if (file && belongs_to(file, binary, checksum)) {
            info->main_file = info->linked_file = file;
            return *folders[i].before != '\0';
        }
        object_file_close(file);
    }
    return false;
}

/* Given an open Elf, elf_begin counts one more reference to it, which dwfl_end gives back. */
static int lend_main_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                          char **file_name, Elf **elf) {
    (void)module, (void)name, (void)base, (void)file_name;
    const struct object_file *file = ((const struct debug_info *)*context)->main_file;
    *elf = elf_begin(file->fd, ELF_C_READ, file->elf);
    return -1;
}

static bool report_module(struct debug_info *info, const struct process_root *root) {
    info->search_path = xasprintf("%s" DEBUG_ROOT ":" DEBUG_ROOT, process_root_prefix(root));
    info->callbacks = (Dwfl_Callbacks){
        .find_elf = lend_main_file,
        .find_debuginfo = dwfl_build_id_find_debuginfo,
        .debuginfo_path = &info->search_path,
    };
    info->session = dwfl_begin(&info->callbacks);
    info->module = info->session ? dwfl_report_module(info->session, "", 0, UINT64_MAX) : NULL;
    if (!info->module) return false;
    void **context;
    dwfl_module_info(info->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = info;
    return dwfl_module_getelf(info->module, &info->bias) != NULL;
}

bool debug_info_open(struct debug_info *info, const struct object_file *binary,
                     const struct process_root *root, const char *path) {
    *info = (struct debug_info){.path = path, .root = root, .main_file = binary};
    GElf_Shdr header;
    bool packaged = !elf_section_named(binary->elf, ".debug_line", &header) &&
                    follow_debug_link(info, binary, root, process_root_inner_path(root, path));
    if (root && !info->linked_file) packaged = follow_debug_link(info, binary, NULL, path);
    if (!report_module(info, root)) return false;

    /* This is the only way to a debug file that libdwfl found, short of inflating its DWARF. */
    GElf_Sym symbol;
    GElf_Addr address;
    dwfl_module_getsym_info(info->module, 0, &symbol, &address, NULL, &info->symbols_elf, NULL);
    if ((packaged || info->symbols_elf != info->main_file->elf) &&
        elf_section_named(info->symbols_elf, ".debug_info", &header) &&
        (header.sh_flags & SHF_COMPRESSED))
        info->packaged_bytes = header.sh_size;
    return true;
}

void debug_info_close(struct debug_info *info) {
    dwfl_end(info->session);
    dwarf_end(info->shared_dwarf);
    object_file_close(info->shared_file);
    object_file_close(info->linked_file);
    free(info->search_path);
}

/* libdw reads and inflates every section that it knows. */
static void hide_unused_sections(Elf *elf) {
    static const char *const unused[] = {".debug_loclists", ".debug_loc",   ".debug_macro",
                                         ".debug_macinfo",  ".debug_frame", ".debug_aranges"};
    for (size_t i = 0; i < LENGTH(unused); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_section_named(elf, unused[i], &header);
        header.sh_type = SHT_NOBITS;
        if (section) gelf_update_shdr(section, &header);
    }
}

/* libdw 0.188 reads past a table whose last string has no NUL. The data is a private copy. */
static void terminate_strings(Elf *elf) {
    static const char *const tables[] = {".debug_str", ".debug_line_str"};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        GElf_Shdr header;
        Elf_Data *data = elf_getdata(elf_section_named(elf, tables[i], &header), NULL);
        if (data && data->d_buf && data->d_size) ((char *)data->d_buf)[data->d_size - 1] = '\0';
    }
}

/* dwz moves what several binaries share into one file. libdw looks for it only under our root. */
static void open_shared_file(struct debug_info *info, Dwarf *dwarf) {
    const char *path;
    const void *id;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);
    if (!info->root || id_size <= 0 || path[0] != '/') return;
    info->shared_file = object_file_open(info->root, path);
    if (info->shared_file && has_build_id(info->shared_file->elf, id, id_size))
        info->shared_dwarf = dwarf_begin_elf(info->shared_file->elf, DWARF_C_READ, NULL);
    if (info->shared_dwarf) dwarf_setalt(dwarf, info->shared_dwarf);
}

Dwarf *debug_info_dwarf(struct debug_info *info, Dwarf_Addr *shift) {
    hide_unused_sections(info->symbols_elf);
    Dwarf_Addr dwarf_bias;
    Dwarf *dwarf = dwfl_module_getdwarf(info->module, &dwarf_bias);
    if (!dwarf) return NULL;
    terminate_strings(dwarf_getelf(dwarf));
    open_shared_file(info, dwarf);
    *shift = info->bias - dwarf_bias;
    return dwarf;
}

/* libdw leaves a section compressed if it does not know the method. */
static bool has_zstd_section(Elf *elf) {
    static const char *const needed[] = {".debug_info", ".debug_abbrev", ".debug_line"};
    for (size_t i = 0; i < LENGTH(needed); i++) {
        GElf_Shdr header;
        GElf_Chdr compression;
        Elf_Scn *section = elf_section_named(elf, needed[i], &header);
        if (section && (header.sh_flags & SHF_COMPRESSED) && gelf_getchdr(section, &compression) &&
            compression.ch_type == COMPRESSED_WITH_ZSTD)
            return true;
    }
    return false;
}

const char *debug_info_obstacle(const struct debug_info *info, Dwarf *dwarf) {
    if (has_zstd_section(info->symbols_elf) || has_zstd_section(info->main_file->elf))
        return "it is compressed with zstd, which needs elfutils 0.189; run objcopy "
               "--compress-debug-sections=zlib on the file that has it";
    const char *path;
    const void *id;
    ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) : 0;
    if (id_size > 0 && !has_build_id(dwarf_getelf(dwarf_getalt(dwarf)), id, id_size))
        return "the file that its .gnu_debugaltlink names is missing, or is of another build";
    return NULL;
}
