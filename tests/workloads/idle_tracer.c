/* idle_tracer COMMAND...: follows a command with papitree's ptrace options, and does nothing at any
 * stop but resume the task. Its cost is the floor under any tracer that sleeps between stops. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    int gate[2], status;
    char byte;
    if (argc < 2 || pipe(gate) != 0) return 2;
    pid_t root = fork();
    if (root == 0) {
        close(gate[1]);
        if (read(gate[0], &byte, 1) == 0 && close(gate[0]) == 0) execvp(argv[1], argv + 1);
        _exit(127);
    }
    if (root < 0 || ptrace(PTRACE_SEIZE, root, NULL, options) != 0) return 125;
    close(gate[1]);

    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status))
            ptrace(PTRACE_CONT, tid, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status));
        else if (tid == root)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return 125;
}
