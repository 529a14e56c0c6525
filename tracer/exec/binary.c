#include "tracer/exec/binary.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/hash_table.h"
#include "base/memory.h"

enum { IDENTITY_SIZE = 64 };

struct binary {
    char identity[IDENTITY_SIZE]; /* the device, the inode and when it changed */
    struct binary_facts facts;
    UT_hash_handle hh;
};

/* A shared runtime shows in the dynamic strings. One that is linked in may be stripped, so it is
 * known by one of its messages in .rodata, which is searched only if there is a .preinit_array. */
static const struct {
    enum sanitizer kind;
    const char *library, *message;
} runtimes[] = {
    {SANITIZER_LEAKS, "libasan.so", "LeakSanitizer has encountered a fatal error"},
    {SANITIZER_LEAKS, "liblsan.so", NULL},
    {SANITIZER_LEAKS, "libhwasan.so", NULL},
    {SANITIZER_LEAKS, "libclang_rt.asan", NULL},
    {SANITIZER_SHADOW, "libtsan.so", "WARNING: ThreadSanitizer"},
    {SANITIZER_SHADOW, "libclang_rt.tsan", "WARNING: MemorySanitizer"},
    {SANITIZER_SHADOW, "__msan_init", NULL},
};

static bool holds(const Elf_Data *data, const char *text) {
    return data && data->d_buf && text && memmem(data->d_buf, data->d_size, text, strlen(text));
}

static Elf_Data *section_named(Elf *elf, const char *wanted) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0) return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header)) continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && strcmp(name, wanted) == 0) return elf_rawdata(section, NULL);
    }
    return NULL;
}

static enum sanitizer find_runtime(Elf *elf) {
    const Elf_Data *strings = section_named(elf, ".dynstr");
    const Elf_Data *constants =
        section_named(elf, ".preinit_array") ? section_named(elf, ".rodata") : NULL;
    for (size_t i = 0; i < LENGTH(runtimes); i++)
        if (holds(strings, runtimes[i].library) || holds(constants, runtimes[i].message))
            return runtimes[i].kind;
    return SANITIZER_NONE;
}

static bool read_facts(const char *path, struct binary_facts *facts) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    facts->has_capabilities = fgetxattr(fd, "security.capability", NULL, 0) > 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf) {
        facts->sanitizer = find_runtime(elf);
        elf_end(elf);
    }
    close(fd);
    return true;
}

struct binary_facts binary_inspect(struct binary **cache, const char *path,
                                   const struct stat *file) {
    char identity[IDENTITY_SIZE] = "";
    snprintf(identity, sizeof identity, "%jx %jx %jx.%lx", (uintmax_t)file->st_dev,
             (uintmax_t)file->st_ino, (uintmax_t)file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
    struct binary *binary;
    HASH_FIND_STR(*cache, identity, binary);
    if (binary) return binary->facts;

    struct binary_facts facts = {0};
    if (read_facts(path, &facts)) {
        binary = xcalloc(1, sizeof *binary);
        memcpy(binary->identity, identity, sizeof identity);
        binary->facts = facts;
        HASH_ADD_STR(*cache, identity, binary);
    }
    return facts;
}

void binary_cache_destroy(struct binary **cache) {
    HASH_FREE_ALL(*cache);
}

enum sanitizer binary_preloaded(const char *libraries) {
    for (size_t i = 0; i < LENGTH(runtimes); i++)
        if (strstr(libraries, runtimes[i].library)) return runtimes[i].kind;
    return SANITIZER_NONE;
}
