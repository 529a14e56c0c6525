#include "counters/sim/translator/runtime/leaving/woken_call.h"

#include <errno.h>

#include "counters/sim/translator/runtime/signals/signals.h"

/* Taking the signal and putting it back makes it this thread's, so that it ends only one call. */
static bool find_next_action(struct thread *thread, struct action *action) {
    const struct group_signals *signals = &thread->group->signals;
    siginfo_t info;
    if (thread->pending) {
        *action = thread->signals.held.action;
        return action->handler;
    }
    if (!signal_take(signals->caught & ~thread->signals.mask, &info)) return false;
    signal_put_back(thread, &info);
    *action = program_action(signals, info.si_signo);
    return true;
}

void woken_call_heed_signals(struct thread *thread) {
    enum interruption interruption = thread->signals.interruption;
    struct action action;
    if (interruption == CALL_UNDISTURBED || !find_next_action(thread, &action)) return;
    thread->signals.interruption = CALL_UNDISTURBED;
    if (interruption == CALL_RETURNED ||
        (interruption == CALL_RESTARTABLE && (action.flags & SA_RESTART)))
        return;
    thread->registers[RAX] = (uint64_t)-EINTR;
    step_past_call(thread);
}

bool stands_at_call(const struct thread *thread) {
    enum { SYSCALL_BYTES = 0x050f };
    return is_readable(thread->rip, SYSCALL_LENGTH) &&
           *(const uint16_t *)thread->rip == SYSCALL_BYTES;
}

bool stands_at_restart(const struct thread *thread) {
    return thread->registers[RAX] == SYS_restart_syscall && stands_at_call(thread);
}

/* The kernel has just read the list. */
static void skip_bytes(struct rest_of_call *rest, const struct iovec *iovecs, uint64_t count,
                       uint64_t done) {
    rest->message = (struct msghdr){.msg_iov = rest->iovecs};
    for (uint64_t i = 0; i < count && i < MOST_IOVECS; i++) {
        uint64_t skipped = done < iovecs[i].iov_len ? done : iovecs[i].iov_len;
        done -= skipped;
        if (skipped < iovecs[i].iov_len)
            rest->iovecs[rest->message.msg_iovlen++] =
                (struct iovec){(char *)iovecs[i].iov_base + skipped, iovecs[i].iov_len - skipped};
    }
}

/* MSG_WAITALL means nothing to a socket that keeps messages apart. */
static bool waits_for_all(uint64_t fd, uint64_t flags) {
    int type = 0;
    KERNEL(SYS_getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && type == SOCK_STREAM;
}

/* A blocking write to a pipe, a socket or a terminal is short only if a handler runs, so a program
 * without handlers may never check for that. */
bool woken_call_find_rest(const struct thread *thread, struct rest_of_call *rest) {
    const uint64_t *r = thread->registers;
    uint32_t number = thread->signals.call;
    if (thread->signals.interruption != CALL_RETURNED || (int64_t)r[RAX] <= 0) return false;
    const struct msghdr *message = (const struct msghdr *)r[RSI];
    uint64_t flags = number == SYS_sendmsg || number == SYS_recvmsg ? r[RDX] : r[R10];
    switch (number) {
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom: skip_bytes(rest, &(struct iovec){(void *)r[RSI], r[RDX]}, 1, r[RAX]); break;
    case SYS_writev: skip_bytes(rest, (const struct iovec *)r[RSI], r[RDX], r[RAX]); break;
    case SYS_sendmsg:
    case SYS_recvmsg: skip_bytes(rest, message->msg_iov, message->msg_iovlen, r[RAX]); break;
    default: return false;
    }
    bool writes = number == SYS_write || number == SYS_writev;
    bool receives = number == SYS_recvfrom || number == SYS_recvmsg;
    rest->number = writes ? SYS_writev : receives ? SYS_recvmsg : SYS_sendmsg;
    rest->arguments[0] = r[RDI];
    rest->arguments[1] = writes ? (uintptr_t)rest->iovecs : (uintptr_t)&rest->message;
    rest->arguments[2] = writes ? rest->message.msg_iovlen : flags;
    return rest->message.msg_iovlen && (!receives || waits_for_all(r[RDI], flags));
}
