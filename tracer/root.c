#include "tracer/root.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc_status.h"
#include "tracer/stop.h"

void root_end(struct root *root, const struct recorder *recorder, struct outcome outcome) {
    struct run *run = recorder->run;
    root->ended = true;
    root_destroy(root);
    run->exit = outcome;
    if (run->process_count == 0) return;

    struct process *process = run->processes[0];
    process->exit = outcome;
    if (process->flags & PROCESS_RUNNING) process->end_ns = recorder_now(recorder);
    process->flags &= ~PROCESS_RUNNING;
}

void root_watch(struct root *root, pid_t pid) {
    *root = (struct root){.pid = pid, .pidfd = (int)syscall(SYS_pidfd_open, pid, 0)};
}

bool root_needs_polling(const struct root *root) {
    return root->pid && !root->launched && !root->ended && root->pidfd < 0;
}

/* A leader is a zombie from its own exit on, while other threads may still run. */
static bool is_dead(pid_t pid) {
    struct proc_status status;
    return !proc_status_read(pid, &status) || (status.state == 'Z' && status.threads <= 1);
}

void root_check(struct root *root, const struct recorder *recorder) {
    if (!root->ended && !stop_may_come(root->pid) && (root->pidfd >= 0 || is_dead(root->pid)))
        root_end(root, recorder, (struct outcome){.kind = OUTCOME_UNKNOWN});
}

void root_destroy(struct root *root) {
    if (root->pidfd >= 0) close(root->pidfd);
    root->pidfd = -1;
}
