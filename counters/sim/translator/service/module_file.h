/* The file behind a module. Its code is read from the file, never from a process, so no process
 * has a say in what another runs. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "counters/sim/translator/codegen/emit_unit.h"

struct module_file;

/* Opens the file that a task has mapped at `address`, if that is the key's version of it. With
 * `data`, also finds its allocators. NULL on failure. */
struct module_file *module_file_open(const struct module_key *key, pid_t tid, uint64_t address,
                                     bool data);
void module_file_close(struct module_file *file);

/* Returns how many bytes it could copy. `own_memory` is /proc/self/mem. */
size_t module_file_read(const struct module_file *file, int own_memory, uint32_t offset,
                        uint8_t *bytes, size_t size);

/* Where the function around an offset ends, by .eh_frame_hdr; else where the module does. Sets
 * whether a function starts at the offset. */
uint32_t module_file_function_end(const struct module_file *file, uint32_t offset, bool *starts);

/* The `log_kind` is 0 for a function that is no allocator. */
struct allocator allocator_named(const char *name);
struct allocator module_file_allocator(const struct module_file *file, uint32_t offset);

/* Whether it has a section of descriptors for restartable sequences. */
bool module_file_uses_rseq(const struct module_file *file);
