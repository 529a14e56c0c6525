#include "tracer/loop.h"

#include <sys/param.h>

#include "base/memory.h"
#include "tracer/counting/intervals.h"
#include "tracer/counting/record.h"
#include "tracer/exec/released.h"
#include "tracer/follow.h"
#include "tracer/signals.h"
#include "tracer/tasks.h"

enum {
    EVENTS_PER_TURN = 64, /* so that a busy tree can't starve signals and intervals */
    FIRST_PROGRESS_S = 5,
    LONGEST_PROGRESS_S = 60,
    /* The Ctrl-C that ended the command is ending its children too; they aren't daemons. */
    DYING_MS = 200,
    /* A task that won't stop, such as one on a dead mount, is detached by our exit instead. */
    DETACH_PATIENCE_MS = 500,
};

struct schedule {
    uint64_t last_event_ns, interval_ns, progress_ns;
};

static bool is_over(const struct supervisor *supervisor) {
    if (supervisor->dismissed) return true;
    if (!supervisor->root.ended) return false;
    return !supervisor->job->wait_all ||
           (!tasks_is_traced(ANY_TASK) && !released_awaited(supervisor));
}

/* Returns whether more may be waiting. */
static bool serve_tasks(struct supervisor *supervisor, struct schedule *schedule) {
    int served = 0;
    while (served < EVENTS_PER_TURN && follow_next(supervisor)) served++;
    if (served > 0) schedule->last_event_ns = supervisor_now(supervisor);
    return served == EVENTS_PER_TURN;
}

static void sleep_until(struct supervisor *supervisor, uint64_t deadline_ns) {
    struct source *source = supervisor->source;
    const struct job *job = supervisor->job;
    struct pollfd fds[] = {
        {.fd = supervisor->signal_fd, .events = POLLIN},
        {.fd = source->sample_fd, .events = POLLIN},
        {.fd = supervisor->released_fd, .events = POLLIN},
    };
    if (deadline_ns != NEVER) deadline_ns += supervisor->origin_ns;
    if (!busy_poll_wait(&supervisor->busy_poll, fds, LENGTH(fds), deadline_ns)) return;

    if (fds[1].revents) source->ops->drain_all(source);
    if (fds[2].revents) released_collect(supervisor);
    if (fds[0].revents && signals_receive(supervisor) && job->on_snapshot) {
        record_publish(supervisor);
        job->on_snapshot(job->context, supervisor->run);
    }
}

static void keep_appointments(struct supervisor *supervisor, struct schedule *schedule) {
    const struct job *job = supervisor->job;
    uint64_t now_ns = supervisor_now(supervisor);
    if (now_ns >= schedule->interval_ns) {
        uint64_t period_ns = (uint64_t)job->interval_ms * MILLISECOND_NS;
        schedule->interval_ns = (now_ns / period_ns + 1) * period_ns;
        record_read_all(supervisor);
        intervals_end(supervisor, now_ns);
    }
    if (now_ns >= schedule->progress_ns) {
        schedule->progress_ns = now_ns + MIN(now_ns, (uint64_t)LONGEST_PROGRESS_S * SECOND_NS);
        supervisor->run->elapsed_ns = now_ns;
        job->on_progress(job->context, supervisor->run);
    }
    if (now_ns < signals_stop_due(supervisor, schedule->last_event_ns)) return;
    if (signals_stop_must_wait(supervisor))
        schedule->last_event_ns = now_ns;
    else
        signals_mirror_stop(supervisor);
}

/* Serves tasks until none is traced, they have been quiet for a while, or the deadline passes. */
static void serve_rest(struct supervisor *supervisor, unsigned quiet_ms, uint64_t deadline_ns) {
    struct schedule schedule = {.last_event_ns = supervisor_now(supervisor)};
    for (;;) {
        bool busy = serve_tasks(supervisor, &schedule);
        uint64_t due_ns = MIN(deadline_ns, after_ms(schedule.last_event_ns, quiet_ms));
        if (!tasks_is_traced(ANY_TASK) || supervisor_now(supervisor) >= due_ns) return;
        sleep_until(supervisor, busy ? 0 : due_ns);
    }
}

void loop_run(struct supervisor *supervisor) {
    const struct job *job = supervisor->job;
    struct schedule schedule = {
        .interval_ns = job->interval_ms ? (uint64_t)job->interval_ms * MILLISECOND_NS : NEVER,
        .progress_ns = job->on_progress ? (uint64_t)FIRST_PROGRESS_S * SECOND_NS : NEVER,
    };
    busy_poll_create(&supervisor->busy_poll);
    for (;;) {
        bool busy = serve_tasks(supervisor, &schedule);
        if (is_over(supervisor)) break;
        keep_appointments(supervisor, &schedule);
        uint64_t due_ns = MIN(MIN(schedule.interval_ns, schedule.progress_ns),
                              signals_stop_due(supervisor, schedule.last_event_ns));
        sleep_until(supervisor, busy ? 0 : due_ns);
    }
    if (supervisor->interrupted && !supervisor->dismissed)
        serve_rest(supervisor, DYING_MS, after_ms(supervisor_now(supervisor), DYING_MS));
    follow_begin_detach(supervisor);
    serve_rest(supervisor, DETACH_PATIENCE_MS, NEVER);
    released_collect(supervisor);
    busy_poll_destroy(&supervisor->busy_poll);
}
