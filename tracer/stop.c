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
