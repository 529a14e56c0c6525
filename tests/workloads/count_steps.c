/* count_steps COMMAND...: single-steps a command's first thread from its exec on, and prints how
 * many instructions it ran to standard error. Each round of a rep instruction is a step. */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[1], argv + 1);
        _exit(127);
    }
    long steps = 0;
    int status;
    for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); steps++)
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    fprintf(stderr, "%ld\n", steps);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
