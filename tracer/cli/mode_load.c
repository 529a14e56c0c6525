#include <errno.h>
#include <stdlib.h>

#include "counters/sim/geometry.h"
#include "report/caches/caches.h"
#include "report/figures/metrics.h"
#include "report/table/view.h"
#include "tracer/cli/options.h"
#include "tracer/cli/output/outputs.h"
#include "tracer/cli/saved_runs.h"
#include "tracer/cli/say.h"

static bool check_stacks(const struct saved_runs *set, const struct view *view,
                         struct error *error) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->saved[i].run->sampled_event) continue;
        error_set(error, EINVAL, "%.300s holds no call stacks", set->saved[i].name);
        return error_remedy(error, "run the command again with %s",
                            view->data       ? "--data"
                            : view->annotate ? "--annotate"
                                             : "--stacks");
    }
    return true;
}

static bool check_breakdown(const struct saved_runs *set, struct error *error) {
    struct metrics *metrics = metrics_create(set->saved[0].run);
    bool has_cycles = metrics->cycles || metrics_find(metrics, "ipc");
    metrics_destroy(metrics);
    if (has_cycles) return true;
    error_set(error, EINVAL, "%.300s holds no cycles to break down", set->saved[0].name);
    return error_remedy(error, "run the command again with --breakdown");
}

/* The levels that --sim-cache leaves out stay as they were in the run. */
static bool resize(struct run *run, const char *sim_cache, struct error *error) {
    struct geometry geometry = {0};
    char text[GEOMETRY_TEXT_SIZE];
    if (!run->geometry || !geometry_parse(&geometry, run->geometry, error))
        return error_set(error, EINVAL, "the run doesn't name its caches");
    if (!geometry_parse(&geometry, sim_cache, error)) return false;
    geometry_format(&geometry, text);
    return caches_resize(run, text, error);
}

/* A run shows all that it holds, as it did when it was made. */
static void widen_view(struct view *view, const struct run *run) {
    for (size_t id = 0; id < run->process_count; id++) {
        view->working_set |= run->processes[id]->curve_count > 0;
        view->contention |= run->processes[id]->beside_others != NULL;
    }
}

static bool use_curves(const struct options *options, struct run *run, struct error *error) {
    const char *sim_cache = options->request.sim_cache;
    if (!sim_cache && !options->view.working_set) return true;
    return caches_check(run, error) && (!sim_cache || resize(run, sim_cache, error));
}

/* Contention is estimated once the ranks are merged, since those of one host share its caches. */
static bool load(struct options *options, struct saved_runs *set, struct error *error) {
    if (!saved_runs_read(set, error)) return false;
    struct view wide = options->view;
    widen_view(&wide, set->saved[0].run);
    for (size_t i = 0; i < set->count; i++)
        if (!use_curves(options, set->saved[i].run, error)) return false;
    if (!saved_runs_gather(set, error)) return false;
    bool changed = options->request.sim_cache || set->gathered.count < set->count;
    bool estimates = options->view.contention || (wide.contention && changed);
    options->view = wide;
    for (size_t i = 0; estimates && i < set->gathered.count; i++)
        contention_estimate(set->gathered.repeats[i]);
    return (!options->stacks || check_stacks(set, &options->view, error)) &&
           (!options->view.breakdown || check_breakdown(set, error));
}

static bool write_all(struct outputs *outputs, const struct gathered *gathered) {
    bool written = true;
    for (size_t i = 0; i < gathered->count; i++) {
        const struct run *run = gathered->repeats[i];
        final_intervals(outputs, run);
        written &= final_save(outputs, run, i + 1);
    }
    return final_report(outputs, gathered->repeats, gathered->count) && written;
}

static int report(const struct options *options, const struct gathered *gathered) {
    struct error error;
    struct outputs *outputs = outputs_create(options, &error);
    int status = EXIT_OWN_FAILURE;
    if (!outputs || !view_check(gathered->repeats[0], &options->view, &error))
        say_error(&error);
    else if (write_all(outputs, gathered))
        status = EXIT_SUCCESS;
    outputs_destroy(outputs);
    return status;
}

int mode_load(const struct options *given) {
    struct options options = *given;
    struct saved_runs set = {0};
    struct error error;
    for (size_t i = 0; i < options.operand_count; i++) saved_runs_add(&set, options.operands[i]);
    bool loaded = load(&options, &set, &error);
    options.repeat = set.gathered.count;
    int status = loaded ? report(&options, &set.gathered) : say_error(&error);
    saved_runs_destroy(&set);
    return status;
}
