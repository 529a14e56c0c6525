/* Hides a wake-up (signals/wake_up.h) from the system call that it has interrupted. */
#pragma once

#include <sys/socket.h>

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* A call that is to be made again fails with EINTR instead, if a signal of the program's has come
 * since, and would have ended it. All signals are blocked. */
void woken_call_heed_signals(struct thread *thread);

enum { MOST_IOVECS = 1024 }; /* UIO_MAXIOV */

/* One system call that transfers what a call which was cut short had left to do. */
struct rest_of_call {
    uint64_t number, arguments[3];
    struct msghdr message;
    struct iovec iovecs[MOST_IOVECS];
};

/* False if nothing is left to do. */
bool woken_call_find_rest(const struct thread *thread, struct rest_of_call *rest);

/* Whether the next instruction is `syscall`; and whether that would be restart_syscall(2), which
 * fails with EINTR after an rt_sigreturn. A thread that was joined in a timed sleep starts there.
 */
bool stands_at_call(const struct thread *thread);
bool stands_at_restart(const struct thread *thread);

#pragma GCC visibility pop
