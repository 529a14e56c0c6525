#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/sim_counts.h"
#include "report/caches/caches.h"
#include "report/table/view.h"
#include "tracer/cli/options.h"
#include "tracer/cli/output/live.h"
#include "tracer/cli/output/outputs.h"
#include "tracer/cli/say.h"
#include "tracer/counting/record.h"
#include "tracer/signals/signals.h"
#include "tracer/supervise.h"

struct session {
    const struct options *options;
    struct outputs *outputs;
    struct live live;
    struct source *source;
    struct job job;
    struct run **runs;
    size_t run_count;
    struct outcome outcome; /* the command's last failure, or else papitree's own */
};

static void on_interval(void *live, const struct run *run) {
    live_interval(live, run);
}

static void on_snapshot(void *live, const struct run *run) {
    live_snapshot(live, run);
}

static void on_progress(void *live, const struct run *run) {
    (void)live;
    progress_show(run);
}

static struct job job_of(struct session *session) {
    const struct options *options = session->options;
    bool shows_progress = session->source->simulated && !options->quiet && !options->interval_ms &&
                          progress_possible();
    return (struct job){
        .command = options->operand_count ? options->operands : NULL,
        .pid = (pid_t)options->pid,
        .all_cpus = options->all_cpus,
        .per_cpu = options->per_cpu,
        .wait_all = options->wait_all,
        .annotate = options->view.annotate,
        .data = options->view.data,
        .interval_ms = (unsigned)options->interval_ms,
        .delay_ms = (unsigned)options->delay_ms,
        .duration_ms = (unsigned)options->duration_ms,
        .paused = options->paused,
        .release = options->release.items,
        .release_count = options->release.count,
        .domain = options->request.domain,
        .on_interval = on_interval,
        .on_snapshot = on_snapshot,
        .on_progress = shows_progress ? on_progress : NULL,
        .context = &session->live,
    };
}

static bool prepare(struct session *session, struct error *error) {
    session->outputs = outputs_create(session->options, error);
    if (!session->outputs) return false;
    session->live.outputs = session->outputs;
    session->source = source_choose(&session->options->request, error);
    if (!session->source) return false;
    session->job = job_of(session);

    struct run *shape = record_create(&session->job, session->source);
    bool possible = view_check(shape, &session->options->view, error);
    run_destroy(shape);
    return possible;
}

static void announce(const struct session *session) {
    if (session->options->quiet) return;
    for (size_t i = 0; i < session->source->notice_count; i++)
        say_before_tracing(session->source->notices[i]);
    if (session->source->simulated && session->options->files[FILE_BENCHMARK] &&
        !session->options->request.sim_cache)
        say_before_tracing("--benchmark holds misses under this machine's cache sizes; give "
                           "--sim-cache, or the figures will jump when CI's CPU changes");
    if (session->options->paused) {
        char *line = xasprintf("paused; `kill -USR2 %d` switches counting on and off", getpid());
        say_before_tracing(line);
        free(line);
    } else if (!session->job.command && !session->options->duration_ms) {
        say_before_tracing("counting; press Ctrl-C to stop and see the report");
    }
}

static void fail(struct session *session, int status) {
    if (session->outcome.value == 0) session->outcome = (struct outcome){OUTCOME_CODE, status};
}

static void complete_record(const struct options *options, struct run *run) {
    run->rank = surroundings_rank();
    if (run_is_simulated(run)) run->sim_revision = SIM_REVISION;
    run->fast = run_is_simulated(run) && options->request.fast;
    run->breakdown = options->request.breakdown;
    if (options->view.data) caches_pair_writers(run);
    if (options->view.working_set) surroundings_record_cpus(run, (pid_t)options->pid);
    if (options->view.contention) contention_estimate(run);
    if (options->operand_count) surroundings_record_environment(run);
    if (options->files[FILE_JSON]) surroundings_record_cpu_features(run);
}

/* Returns whether another repeat may follow. */
static bool run_once(struct session *session) {
    static const int statuses[] = {[SUPERVISION_FAILED] = EXIT_OWN_FAILURE,
                                   [COMMAND_NOT_EXECUTABLE] = EXIT_CANNOT_RUN,
                                   [COMMAND_NOT_FOUND] = EXIT_NOT_FOUND};
    struct run *run;
    struct error error;
    enum supervision result = supervise(&session->job, session->source, &run, &error);
    if (result == SUPERVISED_INTERRUPTED) spool_limit_waits();
    if (statuses[result]) {
        say_error(&error);
        fail(session, statuses[result]);
        return false;
    }
    if (session->job.command && run->exit.value != 0) session->outcome = run->exit;
    if (result == SUPERVISED_INTERRUPTED && session->run_count > 0) {
        say("the interrupted repeat is left out");
        run_destroy(run);
        return false;
    }
    complete_record(session->options, run);
    *APPEND(session->runs, session->run_count) = run;
    if (!final_save(session->outputs, run, session->run_count)) fail(session, EXIT_OWN_FAILURE);
    return result == SUPERVISED && !signals_interrupt_waits();
}

static void run_all(struct session *session) {
    announce(session);
    while (run_once(session) && session->run_count < session->options->repeat) continue;
    if (session->run_count && !final_report(session->outputs, session->runs, session->run_count))
        fail(session, EXIT_OWN_FAILURE);
    live_say_dropped(&session->live);
    say_flush();
}

/* Dies of the command's signal, so that papitree's parent gets the same wait status. Without
 * PR_SET_DUMPABLE, papitree's core file could replace the command's. The init of a pid namespace
 * survives its own signals, and returns 128 + N as a shell would. */
static int die_of(int fatal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, fatal);
    prctl(PR_SET_DUMPABLE, 0);
    signal(fatal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(fatal);
    return 128 + fatal;
}

int mode_run(const struct options *options) {
    struct session session = {.options = options};
    struct error error;
    if (prepare(&session, &error))
        run_all(&session);
    else
        fail(&session, say_error(&error));

    for (size_t i = 0; i < session.run_count; i++) run_destroy(session.runs[i]);
    free(session.runs);
    if (session.source) source_destroy(session.source);
    if (session.outputs) outputs_destroy(session.outputs);
    struct outcome outcome = session.outcome;
    return outcome.kind == OUTCOME_SIGNAL ? die_of(outcome.value) : outcome.value;
}
