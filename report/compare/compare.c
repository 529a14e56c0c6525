#include "report/compare/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/distinct_args.h"
#include "report/runs/match.h"

const char *const side_names[SIDES] = {"old", "new"};

static bool is_common_to_models(const char *role) {
    static const char *const roles[] = {"instructions", "l1d-accesses", "l1d-misses"};
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (strcmp(role, roles[i]) == 0) return true;
    return false;
}

bool compare_model_decides(const struct comparison *comparison, const struct metric *metric) {
    if (!comparison->models_differ) return false;
    if (metric->rate)
        return !is_common_to_models(metric->rate->part) ||
               !is_common_to_models(metric->rate->whole);
    return metric->kind == METRIC_COUNT && !is_common_to_models(metric->role);
}

const struct metric *compare_counterpart(const struct comparison *comparison, enum side side,
                                         const struct metric *metric) {
    const struct metrics *others = comparison->sides[!side]->metrics;
    const struct metric *other = metrics_find(others, metric->key);
    if (!other) other = metrics_find(others, metric->role);
    return other && other->kind == metric->kind ? other : NULL;
}

static void pair_metrics(struct comparison *comparison) {
    const struct metrics *metrics = comparison->sides[NEW]->metrics;
    bool any_simulated = run_is_simulated(comparison->sides[OLD]->first) ||
                         run_is_simulated(comparison->sides[NEW]->first);
    for (const struct metric *new = metrics->items; new < metrics->end; new ++) {
        const struct metric *old = compare_counterpart(comparison, NEW, new);
        bool describes_simulator = any_simulated && new->kind != METRIC_COUNT && !new->rate;
        if (old && !describes_simulator && !compare_model_decides(comparison, new))
            *APPEND(comparison->pairs, comparison->pair_count) = (struct pair){{old, new}};
    }
}

static const struct pair *pair_of(const struct comparison *comparison, enum side side,
                                  const struct metric *metric) {
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (comparison->pairs[i].metrics[side] == metric) return &comparison->pairs[i];
    return NULL;
}

static const struct pair *choose_lead(const struct comparison *comparison) {
    const struct pair *lead = pair_of(comparison, NEW, comparison->sides[NEW]->metrics->lead);
    if (!lead) lead = pair_of(comparison, OLD, comparison->sides[OLD]->metrics->lead);
    for (size_t i = 0; !lead && i < comparison->pair_count; i++)
        if (metric_adds_up(comparison->pairs[i].metrics[NEW])) lead = &comparison->pairs[i];
    return lead;
}

static void match(struct comparison *comparison) {
    const struct run *old = comparison->sides[OLD]->repeats->tree;
    const struct run *new = comparison->sides[NEW]->repeats->tree;
    comparison->by_order = xcalloc(new->process_count, sizeof *comparison->by_order);
    size_t *to_old = match_processes_noting_order(new, old, comparison->by_order);
    size_t *to_new = xcalloc(old->process_count, sizeof *to_new);
    for (size_t id = 0; id < old->process_count; id++) to_new[id] = NO_MATCH;
    for (size_t id = 0; id < new->process_count; id++)
        if (to_old[id] != NO_MATCH) to_new[to_old[id]] = id;
    comparison->counterparts[NEW] = to_old;
    comparison->counterparts[OLD] = to_new;
}

struct comparison *compare_create(struct row_figures *old, struct row_figures *new) {
    struct comparison *comparison = xcalloc(1, sizeof *comparison);
    *comparison = (struct comparison){
        .sides = {old, new},
        .regions = {region_totals_create(old), region_totals_create(new)},
        .simulated = run_is_simulated(old->first) && run_is_simulated(new->first),
    };
    comparison->models_differ =
        comparison->simulated && strcmp(old->first->sim_model, new->first->sim_model) != 0;
    pair_metrics(comparison);
    comparison->lead = choose_lead(comparison);
    match(comparison);
    return comparison;
}

void compare_destroy(struct comparison *comparison) {
    for (enum side side = OLD; side < SIDES; side++) {
        row_figures_destroy(comparison->sides[side]);
        region_totals_destroy(&comparison->regions[side]);
        free(comparison->counterparts[side]);
    }
    free(comparison->by_order);
    free(comparison->pairs);
    free(comparison);
}

const struct pair *compare_find(const struct comparison *comparison, const char *name) {
    const struct pair *pair =
        pair_of(comparison, OLD, metrics_find(comparison->sides[OLD]->metrics, name));
    return pair ? pair
                : pair_of(comparison, NEW, metrics_find(comparison->sides[NEW]->metrics, name));
}

const char *compare_program(const struct comparison *comparison, enum side side, size_t id) {
    if (side == OLD && comparison->counterparts[OLD][id] != NO_MATCH)
        return compare_program(comparison, NEW, comparison->counterparts[OLD][id]);
    return distinct_args_program(comparison->sides[side]->repeats->tree->processes[id]->args);
}
