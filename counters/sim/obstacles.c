#include "counters/sim/obstacles.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/proc_status.h"

#ifdef __x86_64__
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

/* Translations are executable code, which is shared only among processes of equal privilege. */
static const char *check_credentials(pid_t pid) {
    struct proc_status ours, theirs;
    if (!proc_status_read(PROC_SELF, &ours) || !proc_status_read(pid, &theirs))
        return "its credentials cannot be read";
    if (memcmp(ours.uids, theirs.uids, sizeof ours.uids) != 0) return "it runs as another user";
    if (memcmp(ours.gids, theirs.gids, sizeof ours.gids) != 0) return "it runs as another group";
    if (ours.capabilities != theirs.capabilities) return "its capabilities differ from papitree's";
    if (ours.seccomp_mode != theirs.seccomp_mode || ours.seccomp_filters != theirs.seccomp_filters)
        return "it runs under a seccomp filter";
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
