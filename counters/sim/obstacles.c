#include "counters/sim/obstacles.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#ifdef __x86_64__
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

/* Where Valgrind's tools are linked, and how much of that space a program's heap may start in. */
enum { TOOL_ADDRESS = 0x58000000, HEAP_ROOM = 16 << 20, TOOL_ROOM = 64 << 20 };

/* Valgrind shows a plainer CPU, so a compiler would choose other instructions. */
static bool asks_for_this_cpu(const char *const *argv) {
    for (; *argv; argv++) {
        const char *value = strrchr(*argv, '=');
        if (value && strcmp(value, "=native") == 0 && (**argv == '-' || strstr(*argv, "cpu=")))
            return true;
    }
    return false;
}

static const char *check_elf(int fd) {
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != NATIVE_MACHINE)
        return "it is built for another word size";
    for (int i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment) break;
        if (segment.p_type == PT_LOAD && segment.p_vaddr < TOOL_ADDRESS + TOOL_ROOM &&
            segment.p_vaddr + segment.p_memsz > TOOL_ADDRESS - HEAP_ROOM)
            return "it needs the addresses where the simulator lies";
    }
    return NULL;
}

static const char *check_file(const struct image *image) {
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", image->pid);
    if (!image->exe || !file_is_same(link, image->exe))
        return "its file has no name that the simulator could open";
    int fd = open(link, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return "its file cannot be read";
    const char *obstacle = check_elf(fd);
    close(fd);
    return obstacle;
}

static bool same_field(const char *one, const char *other, const char *name) {
    one = strstr(one, name);
    other = strstr(other, name);
    if (!one || !other) return one == other;
    return strncmp(one, other, 1 + strcspn(one + 1, "\n") + 1) == 0;
}

/* Translations are executable code, which is shared only among equals. */
static const char *check_credentials(pid_t pid) {
    static const struct {
        const char *name, *obstacle;
    } fields[] = {
        {"\nUid:", "it runs as another user"},
        {"\nGid:", "it runs as another group"},
        {"\nCapEff:", "its capabilities differ from papitree's"},
        {"\nSeccomp:", "it runs under a seccomp filter"},
        {"\nSeccomp_filters:", "it runs under a seccomp filter"},
    };
    char ours[8192], theirs[8192];
    if (file_read(ours, sizeof ours, "/proc/self/status") < 0 ||
        file_read(theirs, sizeof theirs, "/proc/%d/status", pid) < 0)
        return "its credentials cannot be read";
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (!same_field(ours, theirs, fields[i].name)) return fields[i].obstacle;
    return NULL;
}

static bool sees_our_file(pid_t pid, const char *path) {
    char theirs[PATH_MAX + 32];
    snprintf(theirs, sizeof theirs, "/proc/%d/root%s", pid, path);
    return file_is_same(theirs, path);
}

static const char *check_surroundings(const struct image *image, const char *const *needed) {
    static const char *const namespaces[] = {"user", "pid"};
    for (size_t i = 0; i < LENGTH(namespaces); i++) {
        char ours[32], theirs[32];
        snprintf(ours, sizeof ours, "/proc/self/ns/%s", namespaces[i]);
        snprintf(theirs, sizeof theirs, "/proc/%d/ns/%s", image->pid, namespaces[i]);
        if (access(ours, F_OK) == 0 && !file_is_same(ours, theirs))
            return "it runs in another user or pid namespace";
    }
    bool visible = sees_our_file(image->pid, image->exe);
    for (; visible && *needed; needed++) visible = sees_our_file(image->pid, *needed);
    return visible ? NULL : "it sees other files than papitree does";
}

/* The simulator's own needs would count against these. */
static const char *check_limits(pid_t pid) {
    static const struct {
        int resource;
        rlim_t least;
        const char *obstacle;
    } limits[] = {
        {RLIMIT_AS, 8ULL << 30, "its memory limit leaves no room for the simulator"},
        {RLIMIT_DATA, 4ULL << 30, "its memory limit leaves no room for the simulator"},
        {RLIMIT_FSIZE, 8 << 20, "its file size limit leaves no room for the simulator"},
        {RLIMIT_NOFILE, 64, "its descriptor limit leaves no room for the simulator"},
    };
    for (size_t i = 0; i < LENGTH(limits); i++) {
        struct rlimit limit;
        if (prlimit(pid, limits[i].resource, NULL, &limit) == 0 && limit.rlim_cur < limits[i].least)
            return limits[i].obstacle;
    }
    return NULL;
}

const char *obstacles_find(const struct image *image, const char *const *needed) {
    if (image->privileged) return "it is set-uid, set-gid or has file capabilities";
    if (image->sanitized) return "it is built with a sanitizer";
    if (asks_for_this_cpu(image->argv)) return "an argument ending in =native needs the real CPU";
    const char *obstacle = check_credentials(image->pid);
    if (!obstacle) obstacle = check_file(image);
    if (!obstacle) obstacle = check_surroundings(image, needed);
    return obstacle ? obstacle : check_limits(image->pid);
}
