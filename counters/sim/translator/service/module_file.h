/* The file behind a module, mapped into papitree. Its code is read from there, never from a
 * process, so no process has a say in what another runs. */
#pragma once

#include "counters/sim/translator/codegen/emit_unit.h"

struct module_file;

/* Maps the key's part of a file, and with `data` finds its allocators. The descriptor is not kept,
 * since closing one can wait for a FUSE daemon. NULL on failure. */
struct module_file *module_file_map(int fd, const struct module_key *key, bool data);
struct module_file *module_file_of_vdso(const struct module_key *key);

/* Lets go of the file, even while another thread reads it. Reads then fail. */
void module_file_unmap(struct module_file *file);
void module_file_destroy(struct module_file *file);

/* Returns how many bytes it could copy. */
size_t module_file_read(const struct module_file *file, uint32_t offset, void *bytes, size_t size);
uint64_t module_file_checksum(const struct module_file *file);

/* Where the function around an offset ends, by .eh_frame_hdr; else where the module does. Sets
 * whether a function starts at the offset. */
uint32_t module_file_function_end(const struct module_file *file, uint32_t offset, bool *starts);

/* The `log_kind` is 0 for a function that is no allocator. */
struct allocator allocator_named(const char *name);
struct allocator module_file_allocator(const struct module_file *file, uint32_t offset);

/* Whether it has a section of descriptors for restartable sequences. */
bool module_file_uses_rseq(const struct module_file *file);
