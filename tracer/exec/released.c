#include "tracer/exec/released.h"

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#include "tracer/counting/ledger.h"
#include "tracer/inherited.h"
#include "tracer/tasks.h"

/* Without a pidfd, as before Linux 5.3, the row counts on until the run ends. */
static void watch(struct supervisor *supervisor, struct task *task) {
    if (supervisor->released_fd < 0) supervisor->released_fd = epoll_create1(EPOLL_CLOEXEC);
    inherited_reserve_descriptors();
    if (supervisor->released_fd >= 0) task->pidfd = (int)syscall(SYS_pidfd_open, task->tid, 0);
    inherited_free_descriptors();
    struct epoll_event event = {EPOLLIN, {.ptr = task}};
    if (task->pidfd >= 0) epoll_ctl(supervisor->released_fd, EPOLL_CTL_ADD, task->pidfd, &event);
}

void released_add(struct supervisor *supervisor, struct task *task) {
    task->process->flags |= PROCESS_RELEASED;
    if (supervisor->source->abilities & CAN_COUNT_SUBTREES)
        ledger_count(supervisor, task, TARGET_SUBTREE);
    else
        ledger_skip(supervisor, task, "a released program runs outside the simulator");
    watch(supervisor, task);
    tasks_detach(task, 0);
    tasks_remove(supervisor, task);
    DL_APPEND(supervisor->released, task);
}

static void drop(struct supervisor *supervisor, struct task *task) {
    DL_DELETE(supervisor->released, task);
    tasks_free(supervisor, task);
}

static void settle(struct supervisor *supervisor, struct task *task) {
    task->process->flags &= ~PROCESS_RUNNING;
    task->process->end_ns = supervisor_now(supervisor);
    drop(supervisor, task);
}

void released_collect(struct supervisor *supervisor) {
    struct epoll_event event;
    while (supervisor->released && epoll_wait(supervisor->released_fd, &event, 1, 0) == 1)
        settle(supervisor, event.data.ptr);

    struct task *task, *next;
    DL_FOREACH_SAFE (supervisor->released, task, next)
        if (task->pidfd < 0 && !proc_is_leader(task->tid)) settle(supervisor, task);
}

bool released_awaited(const struct supervisor *supervisor) {
    for (const struct task *task = supervisor->released; task; task = task->next)
        if (task->pidfd >= 0) return true;
    return false;
}

void released_destroy(struct supervisor *supervisor) {
    while (supervisor->released) drop(supervisor, supervisor->released);
    if (supervisor->released_fd >= 0) close(supervisor->released_fd);
}
