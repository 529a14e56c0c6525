#include "tracer/supervise.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "tracer/counting/cpus.h"
#include "tracer/counting/intervals.h"
#include "tracer/counting/record.h"
#include "tracer/exec/binary.h"
#include "tracer/exec/released.h"
#include "tracer/join.h"
#include "tracer/loop.h"
#include "tracer/signals.h"
#include "tracer/stacks/stacks.h"
#include "tracer/tasks.h"

uint64_t supervisor_now(const struct supervisor *supervisor) {
    return clock_ns(CLOCK_MONOTONIC) - supervisor->origin_ns;
}

static bool trace_root(struct supervisor *supervisor, struct error *error) {
    pid_t pid = supervisor->launch.pid;
    if (!launch_seize(pid, error)) return false;
    struct process *root = tasks_add_process(supervisor, pid, NULL);
    root->args = supervisor->run->command;
    root->start_ns = 0;
    tasks_add(supervisor, pid, root);
    return true;
}

static bool begin(struct supervisor *supervisor, struct error *error) {
    const struct job *job = supervisor->job;
    if (!proc_is_ours()) {
        error_set(error, ENOENT, "/proc is not mounted, or is another pid namespace's");
        return error_remedy(error, "mount it; with unshare, add --mount-proc");
    }
    if (!signals_open(supervisor, error)) return false;
    if (job->pid) return join_tree(supervisor, error);
    if (!job->command) return cpus_count_system(supervisor, error);

    if (!launch_create(&supervisor->launch, job->command, error)) return false;
    if (!(job->all_cpus ? cpus_count_system(supervisor, error) : trace_root(supervisor, error))) {
        launch_cancel(&supervisor->launch);
        return false;
    }
    supervisor->root.pid = supervisor->launch.pid;
    launch_start(&supervisor->launch);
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

static enum supervision follow_to_end(struct supervisor *supervisor, struct error *error) {
    const struct job *job = supervisor->job;
    loop_run(supervisor);
    int cause = job->command ? launch_failure(&supervisor->launch) : 0;
    if (cause) return explain_exec_failure(job->command[0], cause, error);

    released_destroy(supervisor);
    tasks_destroy(supervisor);
    record_publish(supervisor);
    record_doubt_zeros(supervisor);
    if (job->interval_ms) intervals_end(supervisor, supervisor->run->elapsed_ns);
    return SUPERVISED;
}

static void destroy(struct supervisor *supervisor) {
    signals_close(supervisor);
    cpus_destroy(supervisor);
    stacks_destroy(supervisor->stacks);
    launch_destroy(&supervisor->launch);
    binary_cache_destroy(&supervisor->binaries);
    free(supervisor->interval.processes);
    free(supervisor->interval.cpus);
    free(supervisor->states);
    initial_stack_destroy(&supervisor->initial_stack);
}

enum supervision supervise(const struct job *job, struct source *source, struct run **run,
                           struct error *error) {
    struct supervisor supervisor = {
        .job = job,
        .source = source,
        .run = record_create(job, source),
        .signal_fd = -1,
        .released_fd = -1,
    };
    record_describe(supervisor.run, job);
    struct stacks_options options = {.annotate = job->annotate, .data = job->data};
    supervisor.stacks = stacks_create(supervisor.run, options);
    supervisor.origin_ns = supervisor_now(&supervisor);

    enum supervision result =
        begin(&supervisor, error) ? follow_to_end(&supervisor, error) : SUPERVISION_FAILED;
    destroy(&supervisor);
    if (result != SUPERVISED) {
        run_destroy(supervisor.run);
        return result;
    }
    *run = supervisor.run;
    return supervisor.interrupted ? SUPERVISED_INTERRUPTED : SUPERVISED;
}
