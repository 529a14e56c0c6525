/* The kernel's /proc/self/exe leads to the simulator. Valgrind hides that only for some spellings
 * and calls, and some versions leave the end of the true path in the program's buffer. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#include <fcntl.h>

/* NULL if the program can't read all of the path. */
static const char *last_name(const char *path) {
    const char *name = path;
    for (const char *at = path;; at++) {
        if ((at == path || (Addr)at % VKI_PAGE_SIZE == 0) &&
            !VG_(am_is_valid_for_client)((Addr)at, 1, VKI_PROT_READ))
            return NULL;
        if (!*at) return name;
        if (*at == '/') name = at + 1;
    }
}

static bool is_own_link(long folder, const char *path) {
    static char theirs[VKI_PATH_MAX], ours[VKI_PATH_MAX];
    const char *name = last_name(path);
    if (!name || !VG_STREQ(name, "exe")) return false;
    long length = KERNEL(readlinkat, folder, (long)path, (long)theirs, sizeof theirs);
    return length > 0 &&
           KERNEL(readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)ours, sizeof ours) ==
               length &&
           VG_(memcmp)(theirs, ours, length) == 0;
}

bool own_link_redirect(struct call *call) {
    static char program[32];
    bool relative = call->number == SYS_execveat || call->number == SYS_readlinkat;
    if (!is_own_link(relative ? call->arguments[0] : AT_FDCWD,
                     (const char *)call->arguments[relative]))
        return false;
    VG_(sprintf)(program, "/proc/self/fd/%d", VG_(cl_exec_fd));
    call->arguments[relative] = (long)program;
    return true;
}
