/* A task's mappings, from /proc/TID/maps. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapping {
    uint64_t start, end, file_offset;
    /* As the kernel spells it: a path, with " (deleted)" after it once the file is unlinked; a name
     * such as "[vdso]"; or, for anonymous memory, "" or perf's "//anon". */
    const char *path;
    uint64_t inode, device; /* as /proc or fstat gave them; each is 0 if it is unknown */
    bool readable, writable, executable, shared;
};

struct task_maps_reader {
    int fd;
    size_t next, filled;
    char text[5 * 4096]; /* a path of PATH_MAX newlines takes four bytes for each */
};

/* Gives the mappings in order of address. A path lasts until the next call. Only a reader that has
 * begun needs to be ended. */
bool task_maps_begin(struct task_maps_reader *reader, int tid);
bool task_maps_read(struct task_maps_reader *reader, struct mapping *mapping);
void task_maps_end(struct task_maps_reader *reader);

/* The first mapping that ends above an address, which may also start above it. `reader` only holds
 * the path, and is neither begun nor ended by the caller. */
bool task_maps_find(struct task_maps_reader *reader, int tid, uint64_t address,
                    struct mapping *mapping);
