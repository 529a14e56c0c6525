#include "tracer/follow.h"

#include <assert.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/counting/region_message.h"
#include "tracer/readout.h"
#include "tracer/start/entry.h"
#include "tracer/stop.h"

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

static void resume(const struct follower *follower, struct task *task, int signal) {
    if (!follower->detaching || task->replacement || task->exiting) {
        const struct task_hooks *hooks = task_counts_hooks(&task->counts);
        bool steps = hooks && hooks->wants_syscall_stops(task->counts.counter);
        if (task->group->awaits_entry) ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
        ptrace(steps ? PTRACE_SYSCALL : PTRACE_CONT, task->tid, NULL, (long)signal);
        return;
    }
    readout_leaving(task);
    if (task_detach(task, signal)) tasks_forget(follower->tasks, task);
}

static void on_first_stop(const struct follower *follower, struct task *task) {
    task->started = true;
    task->stacks = stacks_task_create(follower->stacks, task->group->process, task->tid);
    if (task->counts.joined) cpus_count_subtree(follower->execs->cpus, task->tid);
    if (!exec_awaits_command(task) && !task->group->awaits_entry) task_count(task);
}

static void on_spawn(const struct follower *follower, struct task *task) {
    pid_t child = spawned_tid(task->tid);
    const struct task_hooks *hooks = task_counts_hooks(&task->counts);
    if (child > 0 && hooks) hooks->spawned(task->counts.counter, child);
    if (child > 0) tasks_announce(follower->tasks, task, child);
    resume(follower, task, 0);
}

/* When another thread than the leader execs, the stop comes under the leader's tid, and the event's
 * message is the tid that the thread had. */
static struct task *thread_that_execed(struct tasks *tasks, struct task *leader) {
    if (leader->group->task_count == 1) return leader;
    struct task *former = tasks_find(tasks, (pid_t)event_message(leader->tid));
    if (!former || former == leader || former->group != leader->group) return leader;
    tasks_promote(tasks, former);
    return former;
}

static void on_exec(const struct follower *follower, struct task *task) {
    task = thread_that_execed(follower->tasks, task);
    struct thread_group *group = task->group;
    group->leader_gone = group->awaits_entry = task->held = false;
    if (exec_handle(follower->execs, task) == EXEC_FOLLOWED) {
        resume(follower, task, 0);
        return;
    }
    task_detach(task, 0);
    tasks_forget(follower->tasks, task);
    tasks_forget_group(follower->tasks, group);
}

static bool is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
           signal == SIGFPE;
}

static bool dumps_core(int signal) {
    return is_crash(signal) || signal == SIGQUIT || signal == SIGTRAP || signal == SIGSYS ||
           signal == SIGXCPU || signal == SIGXFSZ;
}

/* In a replaced image the registers are the simulator's, which sends the crash as a sample. */
static bool has_own_registers(const struct task_counts *counts) {
    return !counts->counter || !counts->recorder->source->simulated || task_counts_hooks(counts);
}

static void on_exit_stop(const struct follower *follower, struct task *task) {
    if (task->group->faulting_tid == task->tid && has_own_registers(&task->counts)) {
        int status = (int)event_message(task->tid);
        if (WIFSIGNALED(status) && is_crash(WTERMSIG(status))) stacks_task_crash(task->stacks);
    }
    readout_exit_stop(task);
    task->exiting = true;
    resume(follower, task, 0);
}

static bool take_region_message(struct task *task, int signal) {
    struct region_message message;
    region_message_take(task->tid, signal, &message);
    switch (message.kind) {
    case MESSAGE_NONE: return false;
    case MESSAGE_BEGIN: regions_begin(&task->regions, &task->counts, message.name); break;
    case MESSAGE_END: regions_end(&task->regions, &task->counts, message.name); break;
    case MESSAGE_UNREADABLE:
        run_notice(task->counts.recorder->run,
                   "a process's regions are left out: its memory cannot be read");
        break;
    }
    return true;
}

/* Whether papitree, the source or the region header caused the signal, so that it is not delivered.
 */
static bool take_own_signal(const struct follower *follower, struct task *task, int signal) {
    const struct task_hooks *hooks = task_counts_hooks(&task->counts);
    return take_region_message(task, signal) || (signal == SIGTRAP && exec_recover(task)) ||
           (task_is_in_root(task) && signals_is_echo(follower->signals, task->tid, signal)) ||
           (hooks && dumps_core(signal) && hooks->core_signal(task->counts.counter, signal));
}

static void on_signal(const struct follower *follower, struct task *task, int signal) {
    if (take_own_signal(follower, task, signal)) signal = 0;
    if (is_crash(signal)) task->group->faulting_tid = task->tid;
    resume(follower, task, signal);
}

static void on_syscall_stop(const struct follower *follower, struct task *task) {
    const struct task_hooks *hooks = task_counts_hooks(&task->counts);
    if (hooks) hooks->syscall_stop(task->counts.counter);
    resume(follower, task, 0);
}

static void on_group_stop(const struct follower *follower, struct task *task, int signal) {
    if (follower->detaching && !task->replacement) {
        resume(follower, task, 0); /* the kernel keeps a detached task stopped */
        return;
    }
    if (task_is_in_root(task)) job_control_root_stopped(follower->job_control, signal);
    ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
}

static void on_pause(const struct follower *follower, struct task *task) {
    if (task_is_in_root(task)) job_control_root_stopped(follower->job_control, 0);
    if (task->group->awaits_entry)
        entry_hold(task);
    else
        resume(follower, task, 0);
}

/* A leader reports after all its threads, unless it had exited before we joined the process. */
static bool is_last(const struct follower *follower, const struct task *task) {
    return task->tid == task->group->pid || (task->group->task_count == 1 && !follower->detaching);
}

static void on_death(const struct follower *follower, struct task *task, struct outcome outcome) {
    const struct recorder *recorder = follower->tasks->recorder;
    struct thread_group *group = task->group;
    struct process *process = group->process;
    if (!task->started) task_counts_never_ran(&task->counts);
    if (task->counts.counter && !task->exiting && !(recorder->source->abilities & CAN_READ_DEAD))
        process->flags |= PROCESS_UNVERIFIED;
    if (!is_last(follower, task)) {
        tasks_forget(follower->tasks, task);
        return;
    }
    process->exit = outcome;
    process->end_ns = recorder_now(recorder);
    process->flags &= ~PROCESS_RUNNING;
    if (process->id == 0) root_end(follower->root, recorder, outcome);
    tasks_forget(follower->tasks, task);
    tasks_forget_group(follower->tasks, group);
}

static void act(const struct follower *follower, struct task *task, struct stop stop) {
    assert(tasks_find_group(follower->tasks, task->group->pid) == task->group);
    if (!task->started && stop.kind != STOP_DEATH) on_first_stop(follower, task);
    switch (stop.kind) {
    case STOP_DEATH: on_death(follower, task, stop.outcome); break;
    case STOP_SPAWN: on_spawn(follower, task); break;
    case STOP_EXEC: on_exec(follower, task); break;
    case STOP_EXIT: on_exit_stop(follower, task); break;
    case STOP_GROUP: on_group_stop(follower, task, stop.signal); break;
    case STOP_PAUSE: on_pause(follower, task); break;
    case STOP_SYSCALL: on_syscall_stop(follower, task); break;
    case STOP_SIGNAL: on_signal(follower, task, stop.signal); break;
    }
}

/* Our untraced children are a root that was released or never traced, and strangers: those that
 * papitree inherited, or orphans if it is a container's init. */
static void act_untraced(const struct follower *follower, pid_t pid, struct stop stop) {
    if (pid != follower->root->pid || follower->root->ended) return;
    if (stop.kind == STOP_DEATH)
        root_end(follower->root, follower->tasks->recorder, stop.outcome);
    else
        job_control_root_stopped(follower->job_control, stop.signal);
}

bool follow_next(const struct follower *follower) {
    /* WNOWAIT, because /proc and the CPU clocks know a dead task only until it is reaped. */
    siginfo_t info = {0};
    waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    pid_t tid = info.si_pid;
    if (tid == 0) return false;

    struct task *task = tasks_find(follower->tasks, tid);
    if (!task) task = tasks_adopt(follower->tasks, tid);
    if (task && info.si_code == CLD_TRAPPED) {
        /* Resuming a task ends its stop's report, so a second wait call would only delay it. But
         * after a thread's exec, ptrace fails with ESRCH until the stop has been collected. */
        struct stop stop = stop_decode(W_STOPCODE(info.si_status));
        schedule_before_stop(follower->schedule, stop);
        if (stop.kind != STOP_EXEC) {
            act(follower, task, stop);
            return true;
        }
    } else if (task) {
        readout_zombie(task, is_last(follower, task));
    }

    int status;
    if (waitpid(tid, &status, WUNTRACED | WNOHANG | __WALL) != tid) return true;
    if (task)
        act(follower, task, stop_decode(status));
    else
        act_untraced(follower, tid, stop_decode(status));
    return true;
}

void follow_entries(const struct follower *follower) {
    enum { PATIENCE_MS = 1000, PAUSE_US = 100 };
    uint64_t deadline_ns = after_ms(clock_ns(CLOCK_MONOTONIC), PATIENCE_MS);
    for (bool late = false; entry_advance(follower->execs, follower->tasks, late);) {
        if (!follow_next(follower)) usleep(PAUSE_US);
        late = clock_ns(CLOCK_MONOTONIC) > deadline_ns;
    }
}

void follow_begin_detach(struct follower *follower) {
    follower->detaching = follower->execs->run_is_over = true;
    for (const struct task *task = follower->tasks->table; task; task = task->hh.next)
        ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}
