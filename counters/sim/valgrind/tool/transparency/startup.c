/* Makes the program's arguments, environment, auxiliary vector and name what execve gave it. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "counters/sim/valgrind/protocol.h"

#define PRELOAD "LD_PRELOAD="

/* The core asks for VALGRIND_LAUNCHER and VALGRIND_LIB, which must not be in the program's
 * environment, nor be taken from it. */
WRAP(HChar *, vgPlain_getenv, (const HChar *name)) {
    static HChar no_launcher[] = "/";
    if (VG_STREQ(name, "VALGRIND_LAUNCHER")) return no_launcher;
    return VG_STREQ(name, "VALGRIND_LIB") ? NULL : REAL(vgPlain_getenv)(name);
}

/* The core would keep its copies of /proc/self/cmdline and auxv in $TMPDIR, which may be unusable,
 * and where a kill would leave them. It unlinks the name that it is given. */
WRAP(Int, vgPlain_mkstemp, (const HChar *name, HChar *path)) {
    *path = '\0';
    long fd = KERNEL(memfd_create, (long)name, MFD_CLOEXEC);
    return fd < 0 ? -1 : VG_(safe_fd)((Int)fd);
}

WRAP(Int, vgPlain_unlink, (const HChar *path)) {
    return *path ? REAL(vgPlain_unlink)(path) : 0;
}

/* The core puts its library first in LD_PRELOAD. Returns false if there was no such variable. */
static bool restore_preload(char *entry) {
    char *value = entry + sizeof PRELOAD - 1, *original = VG_(strchr)(value, ':');
    if (original) VG_(memmove)(value, original + 1, VG_(strlen)(original));
    return original;
}

static void write_cmdline(char **argv) {
    KERNEL(ftruncate, VG_(cl_cmdline_fd), 0);
    if (!*argv) return;
    char **last = argv;
    while (last[1]) last++;
    KERNEL(pwrite64, VG_(cl_cmdline_fd), (long)*argv, *last + VG_(strlen)(*last) + 1 - *argv, 0);
}

/* At the stack pointer lie argc, argv, envp and the auxiliary vector. Entries are removed by moving
 * the later ones down, so the stack pointer keeps its alignment. */
Addr startup_disguise(void) {
    UWord count = 1 + VG_(sizeXA)(VG_(args_for_client));
    char **argv = VG_(client_envp) - 1 - count, **from = argv + SIM_EXTRA_ARGUMENTS, **to = argv;
    char *execfn = argv[1];
    ((UWord *)argv)[-1] = count - SIM_EXTRA_ARGUMENTS;
    while ((*to++ = *from++)) continue;

    VG_(client_envp) = to;
    for (; *from; from++)
        if (!VG_STREQN(sizeof PRELOAD - 1, *from, PRELOAD) || restore_preload(*from)) *to++ = *from;
    *to++ = *from++;

    VG_(client_auxv) = (UWord *)to;
    for (bool more = true; more; from += 2, to += 2) {
        more = (UWord)from[0] != AT_NULL;
        char *value = (UWord)from[0] == AT_EXECFN ? execfn : from[1];
        to[0] = from[0];
        to[1] = value;
    }

    write_cmdline(argv);
    arguments_show(argv);
    const char *slash = VG_(strrchr)(execfn, '/');
    KERNEL(prctl, PR_SET_NAME, (long)(slash ? slash + 1 : execfn));
    return (Addr)(argv - 1);
}
