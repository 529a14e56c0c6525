#include "counters/sim/obstacles.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __x86_64__
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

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

/* /proc shows a process's namespaces, maps and memory only to those who could attach to it now. */
static const char *explain_hidden(const struct credentials *ours,
                                  const struct credentials *theirs) {
    if (theirs->user == ours->user && theirs->group == ours->group)
        return "its file cannot be read";
    return "it runs as another user or group; run papitree as that one, or with CAP_SYS_PTRACE (in "
           "a container, --cap-add SYS_PTRACE)";
}

const char *obstacles_find(const struct image *image, const struct credentials *ours,
                           struct credentials *theirs) {
    if (image->privileged) return "it is set-uid, set-gid or has file capabilities";
    if (image->sanitized) return "it is built with a sanitizer";
    if (!credentials_read(image->pid, theirs)) return explain_hidden(ours, theirs);
    if (ours->seccomp_mode != theirs->seccomp_mode ||
        ours->seccomp_filters != theirs->seccomp_filters)
        return "it runs under a seccomp filter";
    return check_word_size(image->pid);
}

const char *obstacles_to_sharing(const struct credentials *ours, const struct credentials *theirs) {
    switch (credentials_compare(ours, theirs)) {
    case OTHER_USER: return "it runs as another user; run papitree as that user";
    case OTHER_GROUP: return "it runs as another group; run papitree as that group";
    case OTHER_NAMESPACE: return "it runs in another user or pid namespace; run papitree in there";
    case OTHER_CAPABILITIES:
        return "its capabilities differ from papitree's; run papitree with the same";
    case OTHER_ROOT: return "it sees other files than papitree does; run papitree under its root";
    default: return NULL;
    }
}
