/* The core keeps signals blocked and collects them with sigtimedwait, which makes no ptrace stop.
 * So the signal that papitree_region.h sends is delivered here, at once. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#define PAPITREE_NO_REGIONS
#include "include/papitree_region.h"

bool region_signal_send(const struct call *call, long *result) {
    long number = call->arguments[2];
    const vki_siginfo_t *info = (const vki_siginfo_t *)call->arguments[3];
    if ((number != VKI_SIGURG && number != VKI_SIGWINCH) ||
        !VG_(am_is_valid_for_client)((Addr)info, sizeof *info, VKI_PROT_READ) ||
        info->si_errno != PAPITREE_REGION_MAGIC)
        return false;
    uint64_t only = 1ULL << (number - 1);
    KERNEL(rt_sigprocmask, VKI_SIG_UNBLOCK, (long)&only, 0, sizeof only);
    *result = machine_call(call);
    KERNEL(rt_sigprocmask, VKI_SIG_BLOCK, (long)&only, 0, sizeof only);
    return true;
}
