#include "tracer/counting/ledger.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "tracer/counting/intervals.h"
#include "tracer/inherited.h"
#include "tracer/stacks/stacks.h"

static size_t events_per_task(const struct supervisor *supervisor) {
    return supervisor->run->scope == SCOPE_TREE ? supervisor->run->event_count : 0;
}

void ledger_create(const struct supervisor *supervisor, struct task *task) {
    size_t events = events_per_task(supervisor);
    task->ledger.latest = xcalloc(2 * events, sizeof(struct reading));
    task->ledger.banked = task->ledger.latest + events;
    task->ledger.earlier = xcalloc(events, sizeof(struct count));
}

struct count ledger_since(struct run *run, const struct reading *now,
                          const struct reading *before) {
    struct count count = reading_since(now, before ? before : &(struct reading){0});
    count.reason = run_text(run, count.reason);
    return count;
}

const struct task_hooks *ledger_hooks(const struct task *task) {
    return task->ledger.counter ? task->ledger.counter->source->hooks : NULL;
}

void ledger_read(struct supervisor *supervisor, struct task *task) {
    struct ledger *ledger = &task->ledger;
    struct run *run = supervisor->run;
    if (!ledger->open || task->exiting) return;

    struct reading now[MAX_EVENTS];
    if (ledger->counter)
        supervisor->source->ops->read(ledger->counter, now);
    else
        memcpy(now, ledger->latest, run->event_count * sizeof *now);

    /* A source with hooks can leave a task to go on natively, and its readings then say why. */
    if (ledger_hooks(task) && now[0].state >= COUNT_PARTIAL)
        task->process->flags |= PROCESS_NOT_SIMULATED;

    struct count *own = task->process->threads[task->thread].own;
    for (size_t i = 0; i < run->event_count; i++) {
        own[i] = ledger->earlier[i];
        count_add(&own[i], ledger_since(run, &now[i], NULL));
    }
    if (supervisor->job->interval_ms) intervals_add(supervisor, task->process, now, ledger->latest);
    memcpy(ledger->latest, now, run->event_count * sizeof *now);
}

void ledger_bank(struct supervisor *supervisor, struct task *task) {
    struct ledger *ledger = &task->ledger;
    struct run *run = supervisor->run;
    if (!ledger->open || task->exiting) return;

    ledger_read(supervisor, task);
    if (ledger->counter && supervisor->source->ops->drain)
        supervisor->source->ops->drain(ledger->counter);
    if (task->process->exec_count > 0) {
        struct count *own = task->process->execs[task->process->exec_count - 1].own;
        for (size_t i = 0; i < run->event_count; i++)
            count_add(&own[i], ledger_since(run, &ledger->latest[i], &ledger->banked[i]));
    }
    memcpy(ledger->banked, ledger->latest, run->event_count * sizeof *ledger->banked);
}

/* The caller has banked the stretch that this ends. */
static void begin_stretch(struct supervisor *supervisor, struct task *task, struct reading first) {
    struct ledger *ledger = &task->ledger;
    size_t events = events_per_task(supervisor);
    if (ledger->counter) supervisor->source->ops->release(ledger->counter);
    ledger->counter = NULL;
    ledger->open = events > 0;
    for (size_t i = 0; i < events; i++) {
        ledger->earlier[i] = task->process->threads[task->thread].own[i];
        ledger->latest[i] = first;
        ledger->banked[i] = (struct reading){0};
    }
}

void ledger_skip(struct supervisor *supervisor, struct task *task, const char *reason) {
    struct reading none = {.state = COUNT_NOT_COUNTED, .reason = run_text(supervisor->run, reason)};
    begin_stretch(supervisor, task, none);
    if (supervisor->source->simulated) task->process->flags |= PROCESS_NOT_SIMULATED;
}

void ledger_pause(struct supervisor *supervisor, struct task *task) {
    begin_stretch(supervisor, task, (struct reading){0});
    task->ledger.open = false;
}

void ledger_never_ran(struct supervisor *supervisor, struct task *task) {
    if (supervisor->job->domain == DOMAIN_USER && !task->joined)
        begin_stretch(supervisor, task, (struct reading){.state = COUNT_EXACT});
    else
        ledger_skip(supervisor, task, "it died before a counter could be attached");
}

struct counter *ledger_attach(struct source *source, const struct target *target,
                              struct error *error) {
    inherited_reserve_descriptors();
    struct counter *counter = source->ops->attach(source, target, error);
    inherited_free_descriptors();
    return counter;
}

void ledger_count(struct supervisor *supervisor, struct task *task, enum target_kind kind) {
    begin_stretch(supervisor, task, (struct reading){0});
    if (!task->ledger.open) return;

    struct error error;
    struct target target = {kind, task->tid, ANY_CPU, NULL};
    if (kind == TARGET_TASK) target.sink = stacks_task_sink(task->stacks);
    task->ledger.counter = ledger_attach(supervisor->source, &target, &error);
    if (task->ledger.counter) {
        if (supervisor->source->simulated)
            supervisor_state(supervisor, task->process)->simulated = true;
    } else if (error.code == ESRCH) {
        ledger_never_ran(supervisor, task);
    } else {
        ledger_skip(supervisor, task, error.cause);
    }
}

void ledger_destroy(struct supervisor *supervisor, struct task *task) {
    ledger_bank(supervisor, task);
    if (task->ledger.counter) supervisor->source->ops->release(task->ledger.counter);
    free(task->ledger.latest);
    free(task->ledger.earlier);
}
