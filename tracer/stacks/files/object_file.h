/* An open executable or library. It is read, never mapped: a mapping would raise SIGBUS if the
 * command truncated the file. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "tracer/stacks/files/process_root.h"

struct object_file {
    int fd;
    struct stat opened_as;
    Elf *elf;
    uint64_t entry;
    GElf_Phdr *segments;
    size_t segment_count;
    GElf_Shdr *plt_sections;
    size_t plt_count;
    bool is_program; /* so that dlclose never unloads it */
    char **blocks;   /* the parts of the file that have been read */
    struct {
        uint64_t address;
        size_t size;
        const char *bytes;
    } recent; /* libunwind reads its tables a byte at a time */
};

/* NULL unless the path names a regular ELF file. */
struct object_file *object_file_open(const struct process_root *root, const char *path);
/* The same for an open file, which it takes over. -1 gives NULL. */
struct object_file *object_file_adopt(int fd);
/* The kernel's vDSO, which is the same in every process of papitree's word size. */
struct object_file *object_file_open_vdso(void);
void object_file_close(struct object_file *binary);

/* False once the file has been written to. */
bool object_file_intact(const struct object_file *binary);

/* Addresses are those in the file's own tables, before relocation. */
bool object_file_address_of(const struct object_file *binary, uint64_t offset, uint64_t *address);
/* The PT_LOAD segment that holds the address, in the file or in the zeroes that follow; or NULL. */
const GElf_Phdr *object_file_segment(const struct object_file *binary, uint64_t address);
/* Whether it is in the linker's stubs for calls between objects, which have no symbols. */
bool object_file_is_plt(const struct object_file *binary, uint64_t address);
/* How far the loader moved the addresses, given that it mapped code from `offset` at `start`. */
bool object_file_bias(const struct object_file *binary, uint64_t start, uint64_t offset,
                      uint64_t *bias);
bool object_file_read(struct object_file *binary, uint64_t address, void *bytes, size_t size);

/* NULL if the file has no such section, or not its contents. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
