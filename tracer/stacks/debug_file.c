#include "tracer/stacks/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum { MAX_ID_BYTES = 64 };

struct build_id {
    const void *bytes;
    ssize_t size;
};

static struct build_id build_id_of(const struct object_file *binary) {
    struct build_id id = {0};
    id.size = dwelf_elf_gnu_build_id(binary->elf, &id.bytes);
    return id;
}

static struct object_file *open_matching(const char *path, struct build_id wanted) {
    struct object_file *debug = object_file_open(path);
    if (!debug) return NULL;
    struct build_id id = build_id_of(debug);
    if (id.size == wanted.size && memcmp(id.bytes, wanted.bytes, id.size) == 0) return debug;
    object_file_close(debug);
    return NULL;
}

static struct object_file *open_by_id(struct build_id id) {
    char hex[2 * MAX_ID_BYTES + 1], path[PATH_MAX];
    for (ssize_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)id.bytes)[i]);
    snprintf(path, sizeof path, DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
    return open_matching(path, id);
}

static struct object_file *open_by_link(const struct object_file *binary, const char *path,
                                        struct build_id id) {
    static const struct {
        const char *before, *after; /* the binary's folder */
    } folders[] = {{"", ""}, {"", "/.debug"}, {DEBUG_ROOT, ""}};
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    const char *slash = strrchr(path, '/');
    struct object_file *debug = NULL;
    for (size_t i = 0; name && slash && !debug && i < LENGTH(folders); i++) {
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s%.*s%s/%s", folders[i].before, (int)(slash - path),
                 path, folders[i].after, name);
        if (strcmp(candidate, path) != 0) debug = open_matching(candidate, id);
    }
    return debug;
}

struct debug_file debug_file_open(const struct object_file *binary, const char *path) {
    struct build_id id = build_id_of(binary);
    if (id.size < 2 || id.size > MAX_ID_BYTES) return (struct debug_file){0};
    struct object_file *debug = open_by_id(id);
    return (struct debug_file){debug ? debug : open_by_link(binary, path, id), debug != NULL};
}
