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

/* This comes before ranks are merged, since each has the caches of its own host. */
static bool use_curves(const struct options *options, const struct saved *saved,
                       struct error *error) {
    const char *sim_cache = options->request.sim_cache;
    if (!sim_cache && !options->view.working_set) return true;
    struct view view = options->view;
    widen_view(&view, saved->run);
    if (!caches_check(saved->run, error) || (sim_cache && !resize(saved->run, sim_cache, error)))
        return false;
    if (view.contention) contention_estimate(saved->run);
    return true;
}

static bool load(const struct options *options, struct saved_runs *set, struct error *error) {
    if (!saved_runs_read(set, error)) return false;
    for (size_t i = 0; i < set->count; i++)
        if (!use_curves(options, &set->saved[i], error)) return false;
    return saved_runs_gather(set, error) &&
           (!options->stacks || check_stacks(set, &options->view, error)) &&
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
    struct options repeated = *options;
    repeated.repeat = gathered->count;
    widen_view(&repeated.view, gathered->repeats[0]);
    struct error error;
    struct outputs *outputs = outputs_create(&repeated, &error);
    int status = EXIT_OWN_FAILURE;
    if (!outputs || !view_check(gathered->repeats[0], &options->view, &error))
        say_error(&error);
    else if (write_all(outputs, gathered))
        status = EXIT_SUCCESS;
    outputs_destroy(outputs);
    return status;
}

int mode_load(const struct options *options) {
    struct saved_runs set = {0};
    struct error error;
    for (size_t i = 0; i < options->operand_count; i++) saved_runs_add(&set, options->operands[i]);
    int status = load(options, &set, &error) ? report(options, &set.gathered) : say_error(&error);
    saved_runs_destroy(&set);
    return status;
}
