#include "tracer/stacks/files/debug_info.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

static bool have_same_build_id(Elf *one, Elf *other) {
    const void *id, *other_id;
    ssize_t size = dwelf_elf_gnu_build_id(one, &id);
    return size > 0 && dwelf_elf_gnu_build_id(other, &other_id) == size &&
           memcmp(id, other_id, size) == 0;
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
        if (file && have_same_build_id(binary->elf, file->elf)) {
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
    *info = (struct debug_info){.main_file = binary};
    GElf_Shdr header;
    bool packaged = !elf_section_named(binary->elf, ".debug_line", &header) &&
                    follow_debug_link(info, binary, root, path);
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

Dwarf *debug_info_dwarf(struct debug_info *info, Dwarf_Addr *shift) {
    hide_unused_sections(info->symbols_elf);
    Dwarf_Addr dwarf_bias;
    Dwarf *dwarf = dwfl_module_getdwarf(info->module, &dwarf_bias);
    if (!dwarf) return NULL;
    terminate_strings(dwarf_getelf(dwarf));
    *shift = info->bias - dwarf_bias;
    return dwarf;
}
