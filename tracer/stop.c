#include "tracer/stop.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

struct stop stop_decode(int status) {
    if (WIFEXITED(status))
        return (struct stop){STOP_DEATH, .outcome = {OUTCOME_CODE, WEXITSTATUS(status)}};
    if (WIFSIGNALED(status))
        return (struct stop){STOP_DEATH, .outcome = {OUTCOME_SIGNAL, WTERMSIG(status)}};

    int signal = WSTOPSIG(status);
    if (signal == (SIGTRAP | 0x80)) return (struct stop){.kind = STOP_SYSCALL};
    switch (status >> 16) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE: return (struct stop){.kind = STOP_SPAWN};
    case PTRACE_EVENT_EXEC: return (struct stop){.kind = STOP_EXEC};
    case PTRACE_EVENT_EXIT: return (struct stop){.kind = STOP_EXIT};
    case PTRACE_EVENT_STOP:
        if (signal == SIGTRAP) return (struct stop){.kind = STOP_PAUSE};
        return (struct stop){STOP_GROUP, .signal = signal};
    default: return (struct stop){STOP_SIGNAL, .signal = signal};
    }
}

/* __WCLONE matches every tracee, and no ordinary child. A tracee's stops need no WSTOPPED. */
static bool peek(pid_t tid, siginfo_t *info) {
    return waitid(tid == ANY_TASK ? P_ALL : P_PID, (id_t)tid, info,
                  WEXITED | WNOHANG | WNOWAIT | __WCLONE) == 0;
}

bool stop_may_come(pid_t tid) {
    return peek(tid, &(siginfo_t){0});
}

bool stop_is_waiting(pid_t tid) {
    siginfo_t info = {0};
    return peek(tid, &info) && info.si_pid != 0;
}
