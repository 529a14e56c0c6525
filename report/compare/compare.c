#include "report/compare/compare.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/quantity.h"
#include "report/json/json_names.h"
#include "report/labels/words.h"
#include "report/runs/match.h"

/* Two runs give no spread, so noise is a stated allowance: a part of the larger figure, plus an
 * amount that matters only to small ones. docs/compare.md has this table. */
struct allowance {
    double part, roots, amount;
};

static const struct allowance steady_count = {.part = 0.02, .roots = 10};
static const struct allowance other_count = {.part = 0.15, .roots = 10};
static const struct allowance time_ns = {.part = 0.25, .amount = 20e6};
static const struct allowance memory_kib = {.part = 0.10, .amount = 1024};

const char *const side_names[SIDES] = {"old", "new"};

/* What must be equal for a count to mean the same in both runs. */
static const struct setting {
    const char *plural;
    size_t offset; /* of a `const char *` in struct run */
} settings[] = {
    {"sources", offsetof(struct run, source)},
    {"recipes", offsetof(struct run, recipe)},
    {"simulated caches", offsetof(struct run, geometry)},
    {"domains", offsetof(struct run, domain)},
};

static const char *or_none(const char *text) {
    return text ? text : "none";
}

/* Takes the warning. */
static void warn(struct comparison *comparison, char *warning) {
    *APPEND(comparison->warnings, comparison->warning_count) = warning;
}

static void obstruct(struct comparison *comparison, char *warning) {
    warn(comparison, warning);
    if (!comparison->obstacle) comparison->obstacle = warning;
}

/* Gives a warning if the texts differ. */
static char *difference(const char *plural, const char *old, const char *new) {
    if (strcmp(or_none(old), or_none(new)) == 0) return NULL;
    return xasprintf("the runs have different %s: %s, then %s", plural, or_none(old), or_none(new));
}

static bool both_simulated(const struct comparison *comparison) {
    return run_is_simulated(comparison->runs[OLD]) && run_is_simulated(comparison->runs[NEW]);
}

static void check_settings(struct comparison *comparison) {
    const struct run *old = comparison->runs[OLD], *new = comparison->runs[NEW];
    char *warning = NULL;
    for (size_t i = 0; i < LENGTH(settings) && !warning; i++)
        warning = difference(settings[i].plural,
                             *(const char *const *)((const char *)old + settings[i].offset),
                             *(const char *const *)((const char *)new + settings[i].offset));
    if (warning) obstruct(comparison, warning);

    warning = difference("scopes", json_scope_names[old->scope], json_scope_names[new->scope]);
    if (warning) obstruct(comparison, warning);
    /* A command that died early did less of everything. */
    warning =
        difference("outcomes", quantity_outcome(old->exit).text, quantity_outcome(new->exit).text);
    if (warning) obstruct(comparison, warning);
    warning = both_simulated(comparison) ? NULL : difference("CPUs", old->cpu, new->cpu);
    if (warning) warn(comparison, warning);
}

static bool same_terms(const struct event *a, const struct event *b) {
    if (a->term_count != b->term_count) return false;
    for (size_t i = 0; i < a->term_count; i++)
        if (strcmp(a->terms[i], b->terms[i]) != 0) return false;
    return true;
}

/* An event that was typed in two ways is still one event. */
static const struct metric *counterpart(const struct metrics *others, const struct metric *metric) {
    const struct metric *other = metrics_find(others, metric->key);
    if (!other) other = metrics_find(others, metric->role);
    return other && other->kind == metric->kind ? other : NULL;
}

static void check_events(struct comparison *comparison, enum side side) {
    const struct run *const *runs = comparison->runs;
    char *lone = NULL;
    for (size_t i = 0; i < runs[side]->event_count; i++) {
        const struct metric *metric = &comparison->metrics[side]->items[i];
        const struct metric *other = counterpart(comparison->metrics[!side], metric);
        if (!other) {
            words_add(&lone, ", ", metric->key);
        } else if (!comparison->obstacle &&
                   !same_terms(&runs[side]->events[i], &runs[!side]->events[other->slot])) {
            obstruct(comparison,
                     xasprintf("the runs counted %s with different native events", metric->key));
        }
    }
    if (lone) warn(comparison, xasprintf("only the %s run counted %s", side_names[side], lone));
    free(lone);
}

static void pair_metrics(struct comparison *comparison) {
    bool simulated =
        run_is_simulated(comparison->runs[OLD]) || run_is_simulated(comparison->runs[NEW]);
    for (size_t i = 0; i < comparison->metrics[NEW]->count; i++) {
        const struct metric *new = &comparison->metrics[NEW]->items[i];
        const struct metric *old = counterpart(comparison->metrics[OLD], new);
        bool describes_simulator = simulated && new->kind != METRIC_COUNT && !new->rate;
        if (old && !describes_simulator)
            *APPEND(comparison->pairs, comparison->pair_count) = (struct pair){{old, new}};
    }
}

static void match(struct comparison *comparison) {
    const struct run *old = comparison->runs[OLD], *new = comparison->runs[NEW];
    size_t *to_old = comparison->counterparts[NEW] = match_processes(new, old);
    size_t *to_new = comparison->counterparts[OLD] = xcalloc(old->process_count, sizeof *to_new);
    for (size_t id = 0; id < old->process_count; id++) to_new[id] = NO_MATCH;
    for (size_t id = 0; id < new->process_count; id++)
        if (to_old[id] != NO_MATCH) to_new[to_old[id]] = id;
}

struct comparison *compare_create(const struct run *old, const struct run *new) {
    struct comparison *comparison = xcalloc(1, sizeof *comparison);
    comparison->runs[OLD] = old;
    comparison->runs[NEW] = new;
    for (enum side side = OLD; side < SIDES; side++) {
        comparison->metrics[side] = metrics_create(comparison->runs[side]);
        comparison->totals[side] = tally_create(comparison->metrics[side]);
        tally_add_run(comparison->metrics[side], comparison->totals[side], comparison->runs[side]);
    }
    check_settings(comparison);
    check_events(comparison, OLD);
    check_events(comparison, NEW);
    pair_metrics(comparison);
    match(comparison);
    return comparison;
}

void compare_destroy(struct comparison *comparison) {
    for (enum side side = OLD; side < SIDES; side++) {
        metrics_destroy(comparison->metrics[side]);
        free(comparison->totals[side]);
        free(comparison->counterparts[side]);
    }
    for (size_t i = 0; i < comparison->warning_count; i++) free(comparison->warnings[i]);
    free(comparison->warnings);
    free(comparison->pairs);
    free(comparison);
}

const struct pair *compare_find(const struct comparison *comparison, const char *name) {
    for (enum side side = OLD; side < SIDES; side++) {
        const struct metric *metric = metrics_find(comparison->metrics[side], name);
        for (size_t i = 0; i < comparison->pair_count; i++)
            if (comparison->pairs[i].metrics[side] == metric) return &comparison->pairs[i];
    }
    return NULL;
}

static const struct allowance *allowance_of(const struct comparison *comparison,
                                            const struct metric *metric) {
    if (metric->kind == METRIC_MEMORY) return &memory_kib;
    if (metric->kind == METRIC_CPU || metric->kind == METRIC_ELAPSED || metric->is_clock)
        return &time_ns;
    if (both_simulated(comparison)) return &steady_count;
    return strcmp(metric->role, "instructions") == 0 ? &steady_count : &other_count;
}

/* Of what was not observed, up to half may be wrong. */
static double doubt(struct count count) {
    return count.state == COUNT_ESTIMATED ? (1 - count.coverage) / 2 : 0;
}

/* A rate is judged by its part, as it would have been had both runs had the smaller whole. */
static bool beyond_noise(const struct allowance *allowance, const struct pair *pair,
                         struct count *const tallies[SIDES]) {
    const struct count *old = &tallies[OLD][pair->metrics[OLD]->slot];
    const struct count *new = &tallies[NEW][pair->metrics[NEW]->slot];
    double before = (double)old->value, after = (double)new->value;
    if (pair->metrics[NEW]->rate) {
        double whole = fmin((double)old[1].value, (double)new[1].value);
        before *= whole / (double)old[1].value;
        after *= whole / (double)new[1].value;
    }
    double larger = fmax(before, after), part = allowance->part + fmax(doubt(*old), doubt(*new));
    return fabs(after - before) >
           part * larger + allowance->roots * sqrt(larger) + allowance->amount;
}

struct change compare_change(const struct comparison *comparison, const struct pair *pair,
                             struct count *const tallies[SIDES]) {
    struct value old = metric_value(pair->metrics[OLD], tallies[OLD]);
    struct value new = metric_value(pair->metrics[NEW], tallies[NEW]);
    struct change change = {{old, new}, VERDICT_NOISE};
    if (isnan(old.number) && isnan(new.number))
        change.verdict = VERDICT_ABSENT;
    else if (isnan(old.number) || isnan(new.number) ||
             (old.state == COUNT_PARTIAL) != (new.state == COUNT_PARTIAL))
        change.verdict = VERDICT_UNKNOWN;
    else if (beyond_noise(allowance_of(comparison, pair->metrics[NEW]), pair, tallies))
        change.verdict = VERDICT_CHANGED;
    return change;
}

double compare_growth(const struct change *change) {
    double old = change->values[OLD].number, new = change->values[NEW].number;
    return new == old ? 0 : (new - old) / old;
}
