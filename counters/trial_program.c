/* source_try_program: a tracer for one task that makes no others: libexec/papitree/trial. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "counters/obstacles.h"
#include "counters/replace/replace.h"
#include "counters/source.h"
#include "counters/task_hooks.h"

enum { PATIENCE_SECONDS = 20, SPARE_DESCRIPTORS = 8, SYSCALL_STOP = SIGTRAP | 0x80 };

static const char *const no_variables[] = {NULL};

/* The terminal's signals are not meant for it. The alarm outlasts the exec, and ends a hang. */
static _Noreturn void become(const char *const *argv, int gate) {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(PATIENCE_SECONDS);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    char go;
    if (read(gate, &go, 1) == 1) execve(argv[0], (char *const *)argv, (char *const *)no_variables);
    _exit(1);
}

static int await(pid_t pid) {
    int status = W_EXITCODE(0, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

static void end(pid_t pid) {
    kill(pid, SIGKILL);
    while (WIFSTOPPED(await(pid))) continue;
}

/* Returns a child at its exec stop; or 0 if it can't be started; or -1 if it can't be traced. */
static pid_t start(const char *const *argv, struct error *error) {
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0) return 0;
    pid_t pid = fork();
    if (pid == 0) {
        close(gate[1]);
        become(argv, gate[0]);
    }
    long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
    bool refused = pid > 0 && ptrace(PTRACE_SEIZE, pid, NULL, options) != 0;
    if (refused) obstacle_explain_ptrace(errno, pid, error);
    bool started = pid > 0 && !refused && write(gate[1], "", 1) == 1;
    close(gate[0]);
    close(gate[1]);
    if (pid < 0) return 0;

    int status = started ? await(pid) : W_STOPCODE(0);
    if (status >> 16 == PTRACE_EVENT_EXEC) return pid;
    if (WIFSTOPPED(status)) end(pid);
    return refused ? -1 : 0;
}

/* Leaves the child at the exec stop of the replacement, or ends it. */
static bool replace(pid_t pid, const struct exec_plan *plan, struct error *error) {
    struct replacement *replacement = replacement_create(pid, plan, error);
    int status = W_STOPCODE(0);
    if (replacement) {
        ptrace(PTRACE_CONT, pid, NULL, NULL);
        status = await(pid);
        if (status >> 16 != PTRACE_EVENT_EXEC && !replacement_undo(replacement, error))
            error_set(error, 0, "it did not reach the simulator's exec");
        replacement_destroy(replacement);
    }
    if (status >> 16 == PTRACE_EVENT_EXEC) return true;
    if (WIFSTOPPED(status)) end(pid);
    return false;
}

static int run_to_end(pid_t pid, struct counter *counter) {
    const struct task_hooks *hooks = counter->source->hooks;
    for (int signal = 0;;) {
        bool steps = hooks && hooks->wants_syscall_stops(counter);
        ptrace(steps ? PTRACE_SYSCALL : PTRACE_CONT, pid, NULL, (long)signal);
        int status = await(pid);
        if (!WIFSTOPPED(status)) return status;
        signal = status >> 16 || WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
        if (steps && WSTOPSIG(status) == SYSCALL_STOP) hooks->syscall_stop(counter);
    }
}

static bool count(struct source *source, pid_t pid, struct error *error) {
    struct target target = {.kind = TARGET_TASK, .tid = pid, .cpu = ANY_CPU};
    struct counter *counter = source->ops->attach(source, &target, error);
    if (!counter) {
        end(pid);
        return false;
    }
    int status = run_to_end(pid, counter);
    struct reading readings[MAX_EVENTS];
    source->ops->read(counter, readings);
    source->ops->release(counter);
    if (WIFSIGNALED(status))
        return error_set(error, 0, "it was killed (%s)", strsignal(WTERMSIG(status)));
    if (readings[0].state != COUNT_EXACT) return error_set(error, 0, "%s", readings[0].reason);
    return status == 0 || error_set(error, 0, "it exited with %d", WEXITSTATUS(status));
}

/* The tracer has descriptors of its own open while it reads /proc for a new program. */
static bool has_spare_descriptors(struct error *error) {
    int fds[SPARE_DESCRIPTORS], opened = 0;
    while (opened < SPARE_DESCRIPTORS && (fds[opened] = dup(STDERR_FILENO)) >= 0) opened++;
    for (int i = 0; i < opened; i++) close(fds[i]);
    if (opened == SPARE_DESCRIPTORS) return true;
    error_set(error, EMFILE, "too few file descriptors are left for the simulator");
    return error_remedy(error, "raise the hard limit (ulimit -Hn)");
}

bool source_try_program(struct source *source, struct error *error) {
    if (!has_spare_descriptors(error)) return false;
    char path[PATH_MAX];
    const char *const argv[] = {path, NULL};
    pid_t pid = file_find_helper("trial", path) ? start(argv, error) : 0;
    if (pid <= 0) return pid == 0;

    struct image image = {
        .pid = pid, .exe = path, .execfn = path, .argv = argv, .envp = no_variables};
    struct exec_plan plan;
    source->ops->plan_exec(source, &image, &plan);
    if (plan.action == EXEC_UNCOUNTED) {
        end(pid);
        error_set(error, 0, "%s", plan.reason);
    } else if ((plan.action == EXEC_COUNT || replace(pid, &plan, error)) &&
               count(source, pid, error)) {
        return true;
    }
    return obstacle_prefix(error, "the %s engine cannot simulate a trial program",
                           source->sim_engine);
}
