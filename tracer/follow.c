#include "tracer/follow.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/counting/cpus.h"
#include "tracer/counting/ledger.h"
#include "tracer/counting/record.h"
#include "tracer/exec/exec.h"
#include "tracer/signals.h"
#include "tracer/stacks/stacks.h"
#include "tracer/stop.h"
#include "tracer/tasks.h"

static unsigned long event_message(pid_t tid) {
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
    return message;
}

/* A task killed meanwhile may be in its exit stop, where the message is a wait status. */
static pid_t spawned_tid(pid_t tid) {
    siginfo_t info;
    pid_t child = (pid_t)event_message(tid);
    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0) return 0;
    return info.si_code >> 8 == PTRACE_EVENT_EXIT ? 0 : child;
}

static void resume(struct supervisor *supervisor, struct task *task, int signal) {
    bool leaving = supervisor->detaching && !task->replacement && !task->exiting;
    if (!leaving)
        ptrace(PTRACE_CONT, task->tid, NULL, (long)signal);
    else if (tasks_detach(task, signal))
        tasks_forget(supervisor, task);
}

static void start(struct supervisor *supervisor, struct task *task) {
    task->started = true;
    task->stacks = stacks_task_create(supervisor->stacks, task->process, task->tid);
    if (task->joined && supervisor->run->scope == SCOPE_TREE_BY_CPU)
        cpus_count_subtree(supervisor, task->tid);
    if (!exec_awaits_command(supervisor, task)) ledger_count(supervisor, task, TARGET_TASK);
}

static void on_spawn(struct supervisor *supervisor, struct task *task) {
    pid_t child = spawned_tid(task->tid);
    if (child > 0) tasks_announce(supervisor, task, child);
    resume(supervisor, task, 0);
}

/* When a thread execs, the stop comes under its leader's tid, and the leader never reports. */
static void on_exec(struct supervisor *supervisor, struct task *task) {
    if (task->process->thread_count > 1) {
        struct task *former = tasks_find(supervisor, (pid_t)event_message(task->tid));
        if (former && former != task && former->process == task->process) {
            bool announced = task->announced;
            task->announced = true;
            tasks_forget(supervisor, task);
            tasks_promote(supervisor, task = former);
            task->announced = announced;
        }
    }
    supervisor_state(supervisor, task->process)->leader_gone = false;
    if (exec_handle(supervisor, task)) resume(supervisor, task, 0);
}

static bool is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
           signal == SIGFPE;
}

static bool dumps_core(int signal) {
    return is_crash(signal) || signal == SIGQUIT || signal == SIGTRAP || signal == SIGSYS ||
           signal == SIGXCPU || signal == SIGXFSZ;
}

static void on_exit_stop(struct supervisor *supervisor, struct task *task) {
    struct process_state *state = supervisor_state(supervisor, task->process);
    /* Valgrind's registers are not the program's, so it sends the crash as a sample. */
    bool in_valgrind = supervisor->source->simulated && task->ledger.counter && !ledger_hooks(task);
    if (state->faulting_tid == task->tid && !in_valgrind) {
        int status = (int)event_message(task->tid);
        if (WIFSIGNALED(status) && is_crash(WTERMSIG(status))) stacks_task_crash(task->stacks);
    }
    state->leader_gone |= task->tid == task->process->pid;
    if (state->leader_gone) record_memory(supervisor, task->process, task->tid);
    ledger_bank(supervisor, task);
    task->exiting = true;
    resume(supervisor, task, 0);
}

static void on_signal(struct supervisor *supervisor, struct task *task, int signal) {
    bool ours = (signal == SIGTRAP && exec_recover(supervisor, task)) ||
                (task->process->id == 0 && signals_is_echo(supervisor, task->tid, signal));
    const struct task_hooks *hooks = ledger_hooks(task);
    if (hooks && !ours && dumps_core(signal))
        ours = hooks->core_signal(task->ledger.counter, signal);
    if (!ours && is_crash(signal))
        supervisor_state(supervisor, task->process)->faulting_tid = task->tid;
    resume(supervisor, task, ours ? 0 : signal);
}

static void on_group_stop(struct supervisor *supervisor, struct task *task, int signal) {
    if (supervisor->detaching && !task->replacement) {
        resume(supervisor, task, 0); /* the kernel keeps a detached task stopped */
        return;
    }
    if (task->process->id == 0) signals_root_stopped(supervisor, signal);
    ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
}

static void on_pause(struct supervisor *supervisor, struct task *task) {
    if (task->process->id == 0) signals_root_stopped(supervisor, 0);
    resume(supervisor, task, 0);
}

static void end_root(struct supervisor *supervisor, struct outcome outcome) {
    supervisor->root.ended = true;
    supervisor->root.stop_signal = 0;
    supervisor->run->exit = outcome;
    if (supervisor->run->process_count > 0) supervisor->run->processes[0]->exit = outcome;
}

/* A leader reports after all its threads, unless it had exited before we joined the process. */
static bool is_last(const struct supervisor *supervisor, const struct task *task) {
    if (task->tid == task->process->pid) return true;
    return supervisor_state(supervisor, task->process)->task_count == 1 && !supervisor->detaching;
}

static void on_death(struct supervisor *supervisor, struct task *task, struct outcome outcome) {
    struct process *process = task->process;
    if (!task->started) ledger_never_ran(supervisor, task);
    if (task->ledger.counter && !task->exiting && !(supervisor->source->abilities & CAN_READ_DEAD))
        process->flags |= PROCESS_UNVERIFIED;
    if (is_last(supervisor, task)) {
        process->exit = outcome;
        process->end_ns = supervisor_now(supervisor);
        process->flags &= ~PROCESS_RUNNING;
        if (process->id == 0) end_root(supervisor, outcome);
    }
    tasks_forget(supervisor, task);
}

static void act(struct supervisor *supervisor, struct task *task, struct stop stop) {
    if (!task->started && stop.kind != STOP_DEATH) start(supervisor, task);
    switch (stop.kind) {
    case STOP_DEATH: on_death(supervisor, task, stop.outcome); break;
    case STOP_SPAWN: on_spawn(supervisor, task); break;
    case STOP_EXEC: on_exec(supervisor, task); break;
    case STOP_EXIT: on_exit_stop(supervisor, task); break;
    case STOP_GROUP: on_group_stop(supervisor, task, stop.signal); break;
    case STOP_PAUSE: on_pause(supervisor, task); break;
    case STOP_SIGNAL: on_signal(supervisor, task, stop.signal); break;
    }
}

/* Our untraced children are a root that was released or never traced, and strangers: those that
 * papitree inherited, or orphans if it is a container's init. */
static void act_untraced(struct supervisor *supervisor, pid_t pid, struct stop stop) {
    if (pid != supervisor->root.pid || supervisor->root.ended) return;
    if (stop.kind == STOP_DEATH)
        end_root(supervisor, stop.outcome);
    else
        signals_root_stopped(supervisor, stop.signal);
}

bool follow_next(struct supervisor *supervisor) {
    /* Look before collecting: a dead task can be asked about only until it is collected. */
    siginfo_t info = {0};
    waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    pid_t tid = info.si_pid;
    if (tid == 0) return false;

    struct task *task = tasks_find(supervisor, tid);
    if (!task) task = tasks_adopt(supervisor, tid);
    if (task && info.si_code != CLD_TRAPPED && is_last(supervisor, task))
        record_cpu_time(supervisor, task->process);

    int status;
    if (waitpid(tid, &status, WUNTRACED | WNOHANG | __WALL) != tid) return true;
    if (task)
        act(supervisor, task, stop_decode(status));
    else
        act_untraced(supervisor, tid, stop_decode(status));
    return true;
}

void follow_begin_detach(struct supervisor *supervisor) {
    supervisor->detaching = true;
    for (const struct task *task = supervisor->tasks; task; task = task->hh.next)
        ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}
