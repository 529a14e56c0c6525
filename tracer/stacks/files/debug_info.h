/* A binary's symbols and DWARF, wherever they are kept. libdwfl chooses the symbol table (.symtab,
 * a debug file's, .gnu_debugdata or .dynsym) and finds debug files by build ID. Only local disks
 * are searched. */
#pragma once

#include <elfutils/libdwfl.h>

#include "tracer/stacks/files/object_file.h"

struct debug_info {
    Dwfl_Module *module;
    Dwarf_Addr bias; /* the module's addresses, less those in the binary's own tables */
    /* The size of .debug_info if it is compressed and under /usr/lib/debug; otherwise 0. */
    uint64_t packaged_bytes;

    const char *path;
    const struct process_root *root;
    Dwfl *session;
    Dwfl_Callbacks callbacks;
    char *search_path;
    const struct object_file *main_file; /* the binary, or `linked_file` */
    struct object_file *linked_file;     /* the one that .gnu_debuglink names, or NULL */
    Elf *symbols_elf;
    struct object_file *shared_file; /* the one that dwz made, if it is under the root */
    Dwarf *shared_dwarf;
};

/* Whether a root has a /usr/lib/debug that is not papitree's. */
bool debug_info_root_has_files(const struct process_root *root);

/* `path` is the binary's under `root`. It must be closed even if it could not be opened. */
bool debug_info_open(struct debug_info *info, const struct object_file *binary,
                     const struct process_root *root, const char *path);
void debug_info_close(struct debug_info *info);

/* Reads and inflates the DWARF; NULL if there is none. `shift` turns an address in the binary's own
 * tables into one of the DWARF's, by addition. */
Dwarf *debug_info_dwarf(struct debug_info *info, Dwarf_Addr *shift);

/* After debug_info_dwarf: why the DWARF that is there can't be read, or NULL. */
const char *debug_info_obstacle(const struct debug_info *info, Dwarf *dwarf);
