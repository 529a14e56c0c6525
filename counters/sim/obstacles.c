#include "counters/sim/obstacles.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#ifdef __x86_64__
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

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
    static char ours[1 << 20], theirs[1 << 20]; /* room for NGROUPS_MAX groups */
    if (file_read(ours, sizeof ours, "/proc/self/status") < 0 ||
        file_read(theirs, sizeof theirs, "/proc/%d/status", pid) < 0)
        return "its credentials cannot be read";
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (!same_field(ours, theirs, fields[i].name)) return fields[i].obstacle;
    return NULL;
}

static const char *check_word_size(pid_t pid) {
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    int fd = open(link, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return "its file cannot be read";
    Elf64_Ehdr header;
    bool native = pread(fd, &header, sizeof header, 0) == sizeof header &&
                  header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == NATIVE_MACHINE;
    close(fd);
    return native ? NULL : "it is built for another word size";
}

static bool same_as_ours(pid_t pid, const char *entry) {
    char ours[32], theirs[32];
    snprintf(ours, sizeof ours, "/proc/self/%s", entry);
    snprintf(theirs, sizeof theirs, "/proc/%d/%s", pid, entry);
    return access(ours, F_OK) != 0 || file_is_same(ours, theirs);
}

static const char *check_surroundings(pid_t pid) {
    if (!same_as_ours(pid, "ns/user") || !same_as_ours(pid, "ns/pid"))
        return "it runs in another user or pid namespace";
    return same_as_ours(pid, "root") ? NULL : "it sees other files than papitree does";
}

const char *obstacles_find(const struct image *image) {
    if (image->privileged) return "it is set-uid, set-gid or has file capabilities";
    if (image->sanitized) return "it is built with a sanitizer";
    const char *obstacle = check_credentials(image->pid);
    if (!obstacle) obstacle = check_word_size(image->pid);
    return obstacle ? obstacle : check_surroundings(image->pid);
}
