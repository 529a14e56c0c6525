/* Recognises, at its exec stop, a program that would not run under Valgrind as it does natively. */
#include "counters/sim/valgrind/launcher.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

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
    if (pread(fd, &header, sizeof header, 0) != sizeof header) return "its file cannot be read";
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

static bool sees_our_file(pid_t pid, const char *path) {
    char theirs[PATH_MAX + 32];
    snprintf(theirs, sizeof theirs, "/proc/%d/root%s", pid, path);
    return file_is_same(theirs, path);
}

static const char *check_surroundings(const struct image *image, const char *const *needed) {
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

const char *valgrind_obstacle(const struct image *image, const char *const *needed) {
    if (asks_for_this_cpu(image->argv)) return "an argument ending in =native needs the real CPU";
    const char *obstacle = check_file(image);
    if (!obstacle) obstacle = check_surroundings(image, needed);
    return obstacle ? obstacle : check_limits(image->pid);
}
