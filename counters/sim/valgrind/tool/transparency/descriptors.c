/* Valgrind keeps its own descriptors just below the limit, and moves the limit to make room. This
 * shows the program neither. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

/* The program may raise its soft limit later, so Valgrind's descriptors lie at LEAST_ROOM or above.
 * The kernel's table reaches up to them and every fork copies it, so they lie at MOST_ROOM at most.
 */
enum { LEAST_ROOM = 8192, MOST_ROOM = 65536 - 32 };

static struct vki_rlimit limit;

/* The core asks for the limit once, as it starts, to place its descriptors. */
WRAP(Int, vgPlain_getrlimit, (Int resource, struct vki_rlimit *value)) {
    Int result = REAL(vgPlain_getrlimit)(resource, value);
    if (resource != VKI_RLIMIT_NOFILE || result < 0 || limit.rlim_max) return result;
    limit = *value;
    value->rlim_cur = VG_MIN(VG_MAX(limit.rlim_cur, LEAST_ROOM - 32), MOST_ROOM);
    return result;
}

void descriptors_init(void) {
    VG_(fd_soft_limit) = (Int)VG_MIN(limit.rlim_cur, (unsigned)VG_(fd_hard_limit));
}

struct vki_rlimit descriptors_limit(void) {
    return limit;
}

static long exchange_limit(const struct vki_rlimit *wanted, struct vki_rlimit *old) {
    if ((wanted && !VG_(am_is_valid_for_client)((Addr)wanted, sizeof limit, VKI_PROT_READ)) ||
        (old && !VG_(am_is_valid_for_client)((Addr)old, sizeof limit, VKI_PROT_WRITE)))
        return -EFAULT;
    struct vki_rlimit next = wanted ? *wanted : limit, real;
    if (next.rlim_cur > next.rlim_max) return -EINVAL;
    if (next.rlim_max > limit.rlim_max) {
        /* Only the kernel knows whether that is allowed. */
        KERNEL(prlimit64, 0, VKI_RLIMIT_NOFILE, 0, (long)&real);
        real.rlim_max = VG_MAX(real.rlim_max, next.rlim_max);
        long result = KERNEL(prlimit64, 0, VKI_RLIMIT_NOFILE, (long)&real);
        if (result < 0) return result;
    }
    if (old) *old = limit;
    limit = next;
    descriptors_init();
    return 0;
}

bool descriptors_handle_limit(const struct call *call, long *result) {
    const long *in = call->arguments;
    if (call->number == SYS_prlimit64) {
        if ((int)in[1] != VKI_RLIMIT_NOFILE || ((int)in[0] && (int)in[0] != VG_(getpid)()))
            return false;
        *result = exchange_limit((void *)in[2], (void *)in[3]);
        return true;
    }
    if ((int)in[0] != VKI_RLIMIT_NOFILE) return false;
    *result = call->number == SYS_setrlimit ? exchange_limit((void *)in[1], NULL)
                                            : exchange_limit(NULL, (void *)in[1]);
    return true;
}

static bool names_reserved(const char *name) {
    HChar *end;
    return VG_(strtoll10)(name, &end) >= VG_(fd_hard_limit) && !*end;
}

static bool lists_our_descriptors(int folder) {
    char link[32], path[64] = "", ours[32];
    VG_(sprintf)(link, "/proc/self/fd/%d", folder);
    KERNEL(readlinkat, AT_FDCWD, (long)link, (long)path, sizeof path - 1);
    size_t length = VG_(sprintf)(ours, "/proc/%d/", VG_(getpid)());
    return VG_STREQN(length, path, ours) && VG_(strstr)(path, "/fd");
}

/* Valgrind's descriptors have the highest numbers, and so come last in a listing. */
long descriptors_hide(const struct call *call, long size) {
    const char *listing = (const char *)call->arguments[1];
    for (long at = 0; at < size;) {
        const struct dirent64 *entry = (const void *)(listing + at);
        if (names_reserved(entry->d_name))
            return lists_our_descriptors((int)call->arguments[0]) ? at : size;
        at += entry->d_reclen;
    }
    return size;
}
