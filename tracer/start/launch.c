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
    /* If it is traced, it stops once more on its way out. */
    for (int status; waitpid(launch->pid, &status, 0) > 0 && WIFSTOPPED(status);)
        ptrace(PTRACE_CONT, launch->pid, NULL, NULL);
}

void launch_destroy(struct launch *launch) {
    if (launch->pid) close(launch->channel);
}

bool launch_seize(pid_t tid, struct error *error) {
    long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
    return ptrace(PTRACE_SEIZE, tid, NULL, options) == 0 ||
           obstacle_explain_ptrace(errno, tid, error);
}
