#include "tracer/start/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counters/obstacles.h"
#include "tracer/inherited.h"
#include "tracer/proc.h"

static _Noreturn void become(char *const *command, int channel) {
    char go;
    if (read(channel, &go, 1) == 1) {
        inherited_restore();
        execvp(command[0], command);
        int cause = errno;
        send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool launch_create(struct launch *launch, char *const *command, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, errno, "cannot start %s: %s", command[0], strerror(errno));
    *launch = (struct launch){.pid = fork(), .channel = ends[0]};
    int cause = errno;
    if (launch->pid == 0) {
        close(ends[0]);
        become(command, ends[1]);
    }
    close(ends[1]);
    if (launch->pid > 0) return true;
    return error_set(error, cause, "cannot start %s: %s", command[0], strerror(cause));
}

void launch_start(const struct launch *launch) {
    send(launch->channel, "", 1, MSG_NOSIGNAL);
}

int launch_failure(const struct launch *launch) {
    int cause;
    return recv(launch->channel, &cause, sizeof cause, MSG_DONTWAIT) == sizeof cause ? cause : 0;
}

void launch_cancel(const struct launch *launch) {
    kill(launch->pid, SIGKILL);
    waitpid(launch->pid, NULL, 0);
}

void launch_destroy(struct launch *launch) {
    if (launch->pid) close(launch->channel);
}

static bool explain_refusal(pid_t tid, int cause, struct error *error) {
    struct proc_status status = {0};
    proc_status_read(tid, &status);
    enum tracee tracee = status.parent == getpid() ? TRACEE_CHILD : TRACEE_RUNNING;

    error_set(error, cause, "%s", strerror(cause));
    if (cause == EPERM && status.tracer) {
        error_set(error, cause, "process %d traces it already", status.tracer);
        error_remedy(error, "a process can have only one tracer or debugger");
    } else if (cause == EPERM && obstacle_may_trace(tracee, error)) {
        error_remedy(error, tracee == TRACEE_CHILD || geteuid() == 0
                                ? "in a container, allow ptrace (--cap-add=SYS_PTRACE)"
                                : "run as root: the process is another user's, or protects itself");
    }
    return obstacle_prefix(error, "cannot trace process %d", tid);
}

bool launch_seize(pid_t tid, struct error *error) {
    long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    return ptrace(PTRACE_SEIZE, tid, NULL, options) == 0 || explain_refusal(tid, errno, error);
}
