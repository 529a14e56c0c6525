#include "tracer/schedule.h"

#include <sys/param.h>

#include "base/memory.h"
#include "tracer/counting/record.h"

/* How long a source that was idle works before a window opens, to fill its simulated caches.
 * SIGUSR2 can't be foreseen, so there the window opens late by this much. */
enum { WARM_UP_BEFORE_DELAY_MS = 500, WARM_UP_AFTER_SIGNAL_MS = 100 };

static uint64_t now(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static bool can_idle(const struct schedule *schedule) {
    return schedule->recorder->source->abilities & CAN_IDLE;
}

static void set_idle(const struct schedule *schedule, bool idle) {
    struct source *source = schedule->recorder->source;
    if (can_idle(schedule)) source->ops->set_idle(source, idle);
}

static void set_paused(const struct schedule *schedule, bool paused) {
    schedule->recorder->paused = paused;
    stacks_set_counting(schedule->readout->stacks, !paused);
}

static void open_window(struct schedule *schedule, uint64_t now_ns) {
    struct run *run = schedule->recorder->run;
    uint64_t start_ns = now_ns - schedule->recorder->origin_ns;
    unsigned duration_ms = schedule->job->duration_ms;
    readout_edge(schedule->readout);
    set_paused(schedule, false);
    *APPEND(run->windows, run->window_count) = (struct window){start_ns, start_ns};
    schedule->open_due_ns = NEVER;
    schedule->close_due_ns = duration_ms ? after_ms(now_ns, duration_ms) : NEVER;
}

/* Also calls off a window that was about to open. */
static void close_window(struct schedule *schedule) {
    recorder_extend_window(schedule->recorder, recorder_now(schedule->recorder));
    readout_edge(schedule->readout);
    set_paused(schedule, true);
    set_idle(schedule, true);
    schedule->open_due_ns = schedule->close_due_ns = NEVER;
}

static bool warms_later(const struct job *job) {
    return job->delay_ms > WARM_UP_BEFORE_DELAY_MS;
}

struct schedule schedule_create(const struct job *job, struct recorder *recorder,
                                const struct readout *readout, struct signals *signals) {
    struct schedule schedule = {job, recorder, readout, signals, NEVER, NEVER, NEVER};
    recorder->run->windowed = job->paused || job->delay_ms || job->duration_ms;
    if (!recorder->run->windowed) return schedule;

    set_paused(&schedule, true);
    set_idle(&schedule, job->paused || warms_later(job));
    if (!job->delay_ms && !job->paused) open_window(&schedule, recorder->origin_ns);
    schedule.close_due_ns = NEVER;
    return schedule;
}

void schedule_start(struct schedule *schedule) {
    const struct job *job = schedule->job;
    uint64_t start_ns = job->pid ? now() : schedule->recorder->origin_ns;
    if (warms_later(job))
        schedule->warm_due_ns = after_ms(start_ns, job->delay_ms - WARM_UP_BEFORE_DELAY_MS);
    if (job->delay_ms)
        schedule->open_due_ns = after_ms(start_ns, job->delay_ms);
    else if (job->duration_ms && !job->paused)
        schedule->close_due_ns = after_ms(start_ns, job->duration_ms);
}

static void toggle(struct schedule *schedule) {
    if (!schedule->recorder->paused || schedule->open_due_ns != NEVER) {
        close_window(schedule);
        return;
    }
    set_idle(schedule, false);
    schedule->open_due_ns = after_ms(now(), can_idle(schedule) ? WARM_UP_AFTER_SIGNAL_MS : 0);
}

void schedule_run(struct schedule *schedule) {
    if (!schedule->recorder->run->windowed) return;
    for (; schedule->signals->toggles > 0; schedule->signals->toggles--) toggle(schedule);
    uint64_t now_ns = now();
    if (now_ns >= schedule->warm_due_ns) {
        schedule->warm_due_ns = NEVER;
        set_idle(schedule, false);
    }
    if (now_ns >= schedule->open_due_ns) open_window(schedule, now_ns);
    if (now_ns >= schedule->close_due_ns) {
        close_window(schedule);
        if (!schedule->job->command) schedule->signals->dismissed = true;
    }
}

uint64_t schedule_next_due(const struct schedule *schedule) {
    return MIN(schedule->warm_due_ns, MIN(schedule->open_due_ns, schedule->close_due_ns));
}

/* A new process or program starts with empty caches anyway, so a warm-up would only lose its first
 * moments. */
void schedule_before_stop(struct schedule *schedule, struct stop stop) {
    if (schedule->job->paused) signals_receive(schedule->signals);
    schedule_run(schedule);
    bool warms_after_signal = schedule->job->paused && schedule->open_due_ns != NEVER;
    if (warms_after_signal && stop.kind != STOP_SIGNAL && stop.kind != STOP_SYSCALL)
        open_window(schedule, now());
}

void schedule_finish(const struct schedule *schedule) {
    struct run *run = schedule->recorder->run;
    if (!run->windowed || run->window_count > 0) return;
    const char *reason = schedule->job->paused ? "no SIGUSR2 switched counting on for long enough"
                                               : "the run ended before --delay did";
    run_notice(run, "nothing was counted: %s", reason);
    record_void(run, reason);
}
