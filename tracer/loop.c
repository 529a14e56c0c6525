#include "tracer/loop.h"

#include <poll.h>
#include <sys/param.h>

#include "base/memory.h"
#include "tracer/busy_poll.h"
#include "tracer/stop.h"

enum {
    EVENTS_PER_TURN = 64, /* so that a busy tree can't starve signals and intervals */
    FIRST_PROGRESS_MS = 5000,
    LONGEST_PROGRESS_MS = 60000,
    ROOT_POLL_MS = 100,
    /* After Ctrl-C has ended the command, its children get this long to exit before they are
       detached as daemons. */
    DYING_MS = 200,
    /* A task that won't stop, such as one on a dead mount, is detached by our exit instead. */
    DETACH_PATIENCE_MS = 500,
};

/* Times are on CLOCK_MONOTONIC. */
struct loop {
    const struct job *job;
    const struct follower *follower;
    const struct readout *readout;
    struct busy_poll busy_poll;
    size_t prepared_processes; /* how many there were at the last proc_prepare */
    uint64_t last_event_ns;
    uint64_t interval_due_ns, progress_due_ns, root_poll_due_ns;
};

static uint64_t now(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static bool is_over(const struct loop *loop) {
    if (loop->follower->signals->dismissed) return true;
    if (!loop->follower->root->ended) return false;
    return !loop->job->wait_all ||
           (!stop_may_come(ANY_TASK) && !released_awaited(loop->readout->released));
}

/* Returns whether more may be waiting. */
static bool serve_tasks(struct loop *loop) {
    int served = 0;
    while (served < EVENTS_PER_TURN && follow_next(loop->follower)) served++;
    if (served > 0) loop->last_event_ns = now();
    return served == EVENTS_PER_TURN;
}

static enum wakeup wait_once(void *context, uint64_t deadline_ns) {
    const struct loop *loop = context;
    const struct recorder *recorder = loop->readout->recorder;
    const struct follower *follower = loop->follower;
    enum { SIGNALS, SAMPLES, RELEASED, ROOT };
    struct pollfd fds[] = {
        [SIGNALS] = {.fd = follower->signals->fd, .events = POLLIN},
        [SAMPLES] = {.fd = recorder->source->sample_fd, .events = POLLIN},
        [RELEASED] = {.fd = loop->readout->released->epoll_fd, .events = POLLIN},
        [ROOT] = {.fd = follower->root->pidfd, .events = POLLIN},
    };
    if (fds[SAMPLES].fd < 0 && fds[RELEASED].fd < 0 && fds[ROOT].fd < 0)
        return signals_wait(follower->signals, deadline_ns) ? WOKE_FOR_SIGNAL : WOKE_FOR_NOTHING;

    struct timespec timeout;
    if (ppoll(fds, LENGTH(fds), timeout_until(deadline_ns, &timeout), NULL) <= 0)
        return WOKE_FOR_NOTHING;
    if (fds[SAMPLES].revents) recorder->source->ops->drain_all(recorder->source);
    if (fds[RELEASED].revents) released_collect(loop->readout->released);
    if (fds[ROOT].revents) root_check(follower->root, recorder);
    if (fds[SIGNALS].revents) signals_receive(follower->signals);
    return fds[SIGNALS].revents ? WOKE_FOR_SIGNAL : WOKE_FOR_OTHER;
}

static void prepare_newest_process(void *context) {
    struct loop *loop = context;
    const struct run *run = loop->readout->recorder->run;
    if (loop->prepared_processes == run->process_count) return;
    loop->prepared_processes = run->process_count;
    const struct process *newest = run->processes[run->process_count - 1];
    if (newest->flags & PROCESS_RUNNING) proc_prepare(newest->pid);
}

/* With `busy`, more stops are waiting. SIGCHLD is then always pending, and sigtimedwait, which
 * takes the lowest signal first, would never get to SIGTSTP. */
static void sleep_until(struct loop *loop, bool busy, uint64_t deadline_ns) {
    struct signals *signals = loop->follower->signals;
    const struct waiter waiter = {wait_once, prepare_newest_process, loop};
    if (busy) signals_receive(signals);
    busy_poll_wait(&loop->busy_poll, &waiter, busy ? 0 : deadline_ns);

    if (signals->wants_snapshot && loop->job->on_snapshot) {
        readout_all(loop->readout);
        loop->job->on_snapshot(loop->job->context, loop->readout->recorder->run);
    }
    signals->wants_snapshot = false;
}

static void run_timers(struct loop *loop) {
    const struct recorder *recorder = loop->readout->recorder;
    const struct follower *follower = loop->follower;
    const struct job *job = loop->job;
    uint64_t now_ns = now(), elapsed_ns = now_ns - recorder->origin_ns;
    if (now_ns >= loop->interval_due_ns) {
        uint64_t period_ns = after_ms(0, job->interval_ms);
        loop->interval_due_ns = now_ns - elapsed_ns % period_ns + period_ns;
        readout_interval(loop->readout, elapsed_ns);
        if (job->on_interval) job->on_interval(job->context, recorder->run);
    }
    if (now_ns >= loop->progress_due_ns) {
        loop->progress_due_ns = MIN(now_ns + elapsed_ns, after_ms(now_ns, LONGEST_PROGRESS_MS));
        readout_progress(loop->readout);
        job->on_progress(job->context, recorder->run);
    }
    if (now_ns >= loop->root_poll_due_ns) {
        loop->root_poll_due_ns = after_ms(now_ns, ROOT_POLL_MS);
        root_check(follower->root, recorder);
    }
    if (now_ns < job_control_stop_due(follower->job_control, loop->last_event_ns)) return;
    if (job_control_must_wait(follower->job_control, follower->tasks))
        loop->last_event_ns = now_ns;
    else
        job_control_stop_self(follower->job_control);
}

static uint64_t next_timer(const struct loop *loop) {
    uint64_t stop_due_ns = job_control_stop_due(loop->follower->job_control, loop->last_event_ns);
    uint64_t report_due_ns = MIN(loop->interval_due_ns, loop->progress_due_ns);
    return MIN(MIN(report_due_ns, schedule_next_due(loop->follower->schedule)),
               MIN(loop->root_poll_due_ns, stop_due_ns));
}

/* Serves tasks until none is traced, they have been quiet for a while, or the deadline passes. */
static void serve_rest(struct loop *loop, unsigned quiet_ms, uint64_t deadline_ns) {
    loop->last_event_ns = now();
    for (;;) {
        bool busy = serve_tasks(loop);
        uint64_t due_ns = MIN(deadline_ns, after_ms(loop->last_event_ns, quiet_ms));
        if (!stop_may_come(ANY_TASK) || now() >= due_ns) return;
        sleep_until(loop, busy, due_ns);
    }
}

void loop_run(const struct job *job, struct follower *follower, const struct readout *readout) {
    uint64_t origin_ns = readout->recorder->origin_ns;
    struct loop loop = {
        .job = job,
        .follower = follower,
        .readout = readout,
        .interval_due_ns = job->interval_ms ? after_ms(origin_ns, job->interval_ms) : NEVER,
        .progress_due_ns = job->on_progress ? after_ms(origin_ns, FIRST_PROGRESS_MS) : NEVER,
        .root_poll_due_ns = root_needs_polling(follower->root) ? origin_ns : NEVER,
    };
    busy_poll_create(&loop.busy_poll);
    for (;;) {
        bool busy = serve_tasks(&loop);
        schedule_run(follower->schedule);
        if (is_over(&loop)) break;
        run_timers(&loop);
        sleep_until(&loop, busy, next_timer(&loop));
    }
    if (follower->signals->interrupted && !follower->signals->dismissed)
        serve_rest(&loop, DYING_MS, after_ms(now(), DYING_MS));
    follow_begin_detach(follower);
    serve_rest(&loop, DETACH_PATIENCE_MS, NEVER);
    released_collect(readout->released);
    busy_poll_destroy(&loop.busy_poll);
}
