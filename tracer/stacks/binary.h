/* An open executable or library. It is read, never mapped: a mapping would raise SIGBUS if the
 * command truncated the file. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct binary {
    int fd;
    struct stat opened_as;
    Elf *elf;
    GElf_Phdr *segments;
    size_t segment_count;
    char **blocks; /* the parts of the file that have been read */
};

/* NULL unless the path names a regular ELF file. */
struct binary *binary_open(const char *path);
/* The kernel's vDSO, which is the same in every process of papitree's word size. */
struct binary *binary_open_vdso(void);
void binary_close(struct binary *binary);

/* False once the file has been written to. */
bool binary_intact(const struct binary *binary);

/* Addresses are those in the file's own tables, before relocation. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address);
bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *offset);
bool binary_read(struct binary *binary, uint64_t address, void *bytes, size_t size);

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);
