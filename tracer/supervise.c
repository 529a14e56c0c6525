#include "tracer/supervise.h"

#include <errno.h>
#include <string.h>

#include "tracer/counting/intervals.h"
#include "tracer/counting/record.h"
#include "tracer/loop.h"
#include "tracer/start/launch.h"

/* Owns the parts of one run. No other file sees it: each part is handed those that it needs. */
struct supervisor {
    const struct job *job;
    struct recorder recorder;
    struct stacks *stacks;
    struct cpus cpus;
    struct tasks tasks;
    struct released released;
    struct execs execs;
    struct launch launch;
    struct root root;
    struct signals signals;
    struct readout readout;
    struct schedule schedule;
};

static void create(struct supervisor *self, const struct job *job, struct source *source) {
    struct run *run = record_create(job, source);
    struct stacks_options options = {.annotate = job->annotate, .data = job->data};
    record_describe(run, job);
    *self = (struct supervisor){
        .job = job,
        .recorder = {.source = source,
                     .domain = job->domain,
                     .run = run,
                     .intervals = job->interval_ms ? intervals_create(run) : NULL},
        .stacks = stacks_create(run, options),
        .cpus = {.recorder = &self->recorder, .per_cpu = job->per_cpu},
        .tasks = {.recorder = &self->recorder},
        .released = released_create(job->release, job->release_count),
        .execs = {.recorder = &self->recorder, .cpus = &self->cpus, .released = &self->released},
        .root = {.pidfd = -1},
        .signals = {.root = &self->root, .fd = -1, .keeps_usr2 = job->paused},
    };
    self->recorder.origin_ns = clock_ns(CLOCK_MONOTONIC);
    self->readout =
        (struct readout){&self->recorder, &self->tasks, &self->released, &self->cpus, self->stacks};
    self->schedule = schedule_create(job, &self->recorder, &self->readout, &self->signals);
}

static void destroy(struct supervisor *self) {
    signals_close(&self->signals);
    root_destroy(&self->root);
    launch_destroy(&self->launch);
    execs_destroy(&self->execs);
    released_destroy(&self->released);
    tasks_destroy(&self->tasks);
    cpus_destroy(&self->cpus);
    stacks_destroy(self->stacks);
    intervals_destroy(self->recorder.intervals);
}

/* Its CPU time is measured from its exec on. */
static bool trace_command(struct tasks *tasks, pid_t pid, struct error *error) {
    if (!launch_seize(pid, error)) return false;
    struct thread_group *group = tasks_add_group(tasks, pid, NULL);
    group->process->args = tasks->recorder->run->command;
    group->process->start_ns = 0;
    group->usage.cpu_before_ns = NOT_MEASURED;
    tasks_add(tasks, pid, group);
    return true;
}

static bool begin(struct supervisor *self, struct error *error) {
    const struct job *job = self->job;
    if (!proc_is_ours()) {
        error_set(error, ENOENT, "/proc is not mounted, or is another pid namespace's");
        return error_remedy(error, "mount it; with unshare, add --mount-proc");
    }
    if (!signals_open(&self->signals, error)) return false;
    if (job->pid) return join_tree(job->pid, &self->tasks, &self->root, error);
    if (!job->command) return cpus_count_system(&self->cpus, error);

    if (!launch_create(&self->launch, job->command, error)) return false;
    if (!(job->all_cpus ? cpus_count_system(&self->cpus, error)
                        : trace_command(&self->tasks, self->launch.pid, error))) {
        launch_cancel(&self->launch);
        return false;
    }
    self->root.pid = self->launch.pid;
    self->root.launched = true;
    launch_start(&self->launch);
    return true;
}

static enum supervision explain_exec_failure(const char *name, int cause, struct error *error) {
    bool searched = cause == ENOENT && !strchr(name, '/');
    error_set(error, cause, "cannot run %s: %s", name,
              searched ? "command not found" : strerror(cause));
    if (searched && strpbrk(name, " |;&<>"))
        error_remedy(error, "a shell command line needs a shell: papitree -- sh -c '...'");
    return cause == ENOENT ? COMMAND_NOT_FOUND : COMMAND_NOT_EXECUTABLE;
}

static enum supervision follow_to_end(struct supervisor *self, struct error *error) {
    const struct job *job = self->job;
    struct run *run = self->recorder.run;
    struct job_control job_control = {.root = &self->root};
    struct follower follower = {
        .tasks = &self->tasks,
        .execs = &self->execs,
        .stacks = self->stacks,
        .root = &self->root,
        .signals = &self->signals,
        .job_control = &job_control,
        .schedule = &self->schedule,
    };
    follow_entries(&follower);
    schedule_start(&self->schedule);
    loop_run(job, &follower, &self->readout);
    int cause = job->command ? launch_failure(&self->launch) : 0;
    if (cause) return explain_exec_failure(job->command[0], cause, error);

    readout_final(&self->readout);
    schedule_finish(&self->schedule);
    struct source *source = self->recorder.source;
    if (source->ops->finish) source->ops->finish(source);
    record_copy_notices(run, source);
    record_doubt_zeros(run, source);
    released_note_unmatched(&self->released, run);
    if (job->interval_ms) intervals_end(self->recorder.intervals, run->elapsed_ns);
    if (job->interval_ms && job->on_interval) job->on_interval(job->context, run);
    return SUPERVISED;
}

enum supervision supervise(const struct job *job, struct source *source, struct run **run,
                           struct error *error) {
    struct supervisor self;
    create(&self, job, source);
    enum supervision result =
        begin(&self, error) ? follow_to_end(&self, error) : SUPERVISION_FAILED;
    destroy(&self);
    if (result != SUPERVISED) {
        run_destroy(self.recorder.run);
        return result;
    }
    *run = self.recorder.run;
    return self.signals.interrupted ? SUPERVISED_INTERRUPTED : SUPERVISED;
}
