#include "report/compare/warnings.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/sim_counts.h"
#include "report/figures/quantity.h"
#include "report/json/json_names.h"
#include "report/labels/label.h"
#include "report/runs/distinct_args.h"
#include "report/runs/match.h"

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

/* These two take ownership of the warning. A NULL one is ignored. */
static void warn(struct warnings *warnings, char *warning) {
    if (warning) *APPEND(warnings->items, warnings->count) = warning;
}

static void obstruct(struct warnings *warnings, char *warning) {
    warn(warnings, warning);
    if (!warnings->obstacle) warnings->obstacle = warning;
}

/* The words for a setting that differs between the runs; NULL if it is the same. */
static char *difference(const char *plural, const char *old, const char *new, const char *ending) {
    if (strcmp(or_none(old), or_none(new)) == 0) return NULL;
    return xasprintf("the runs have different %s: %s, then %s%s", plural, or_none(old),
                     or_none(new), ending);
}

static char *different_settings(const struct run *old, const struct run *new) {
    char *warning = NULL;
    for (size_t i = 0; i < LENGTH(settings) && !warning; i++)
        warning = difference(settings[i].plural,
                             *(const char *const *)((const char *)old + settings[i].offset),
                             *(const char *const *)((const char *)new + settings[i].offset), "");
    return warning;
}

/* A command that died early did less of everything, so every repeat is looked at. */
static char *different_outcomes(const struct comparison *comparison) {
    struct quantity first = quantity_outcome(comparison->sides[OLD]->first->exit);
    char *warning = NULL;
    for (enum side side = OLD; side < SIDES; side++) {
        const struct repeats *repeats = comparison->sides[side]->repeats;
        for (size_t i = 0; i < repeats->count && !warning; i++)
            warning = difference("outcomes", first.text,
                                 quantity_outcome(repeats->runs[i]->exit).text, "");
    }
    return warning;
}

static bool same_terms(const struct event *a, const struct event *b) {
    if (a->term_count != b->term_count) return false;
    for (size_t i = 0; i < a->term_count; i++)
        if (strcmp(a->terms[i], b->terms[i]) != 0) return false;
    return true;
}

static void check_events(struct warnings *warnings, const struct comparison *comparison,
                         enum side side) {
    const struct run *run = comparison->sides[side]->first;
    const struct event *others = comparison->sides[!side]->first->events;
    char *lone = NULL;
    for (size_t i = 0; i < run->event_count; i++) {
        const struct metric *metric = &comparison->sides[side]->metrics->items[i];
        const struct metric *other = compare_counterpart(comparison, side, metric);
        if (compare_model_decides(comparison, metric)) continue;
        if (!other)
            words_add(&lone, ", ", metric->key);
        else if (!warnings->obstacle && !same_terms(&run->events[i], &others[other->slot]))
            obstruct(warnings,
                     xasprintf("the runs counted %s with different native events", metric->key));
    }
    if (lone) warn(warnings, xasprintf("only the %s run counted %s", side_names[side], lone));
    free(lone);
}

/* No revision has changed the lru model's counts. */
static char *different_revisions(const struct run *old, const struct run *new) {
    bool both_lru = strcmp(old->sim_model, "lru") == 0 && strcmp(new->sim_model, "lru") == 0;
    if (old->sim_revision == new->sim_revision || both_lru) return NULL;
    int earlier = MIN(old->sim_revision, new->sim_revision),
        later = MAX(old->sim_revision, new->sim_revision);
    char *corrections = NULL;
    for (int revision = earlier; revision < MIN(later, SIM_REVISION); revision++)
        if (sim_revision_change(revision + 1))
            words_add(&corrections, "; ", sim_revision_change(revision + 1));
    char *warning = xasprintf("the simulator was corrected between the runs (revision %d, then "
                              "%d)%s%s; limits still apply, so make the %s run again",
                              old->sim_revision, new->sim_revision, corrections ? ": " : "",
                              corrections ? corrections : "",
                              side_names[earlier == old->sim_revision ? OLD : NEW]);
    free(corrections);
    return warning;
}

struct warnings warnings_of(const struct comparison *comparison) {
    const struct run *old = comparison->sides[OLD]->first, *new = comparison->sides[NEW]->first;
    struct warnings warnings = {0};
    obstruct(&warnings, different_settings(old, new));
    obstruct(&warnings,
             difference("scopes", json_scope_names[old->scope], json_scope_names[new->scope], ""));
    obstruct(&warnings, different_outcomes(comparison));
    if (comparison->simulated) {
        warn(&warnings, difference("cache models", old->sim_model, new->sim_model,
                                   "; only instructions and L1d are compared, and L1d misses can "
                                   "differ too; --sim-model=lru compares like with like"));
        warn(&warnings, difference("simulator engines", old->sim_engine, new->sim_engine,
                                   "; their counts can differ, and --sim-engine chooses one"));
        warn(&warnings, different_revisions(old, new));
    } else {
        warn(&warnings, difference("CPUs", old->cpu, new->cpu, ""));
    }
    warn(&warnings, difference("root programs", distinct_args_program(old->command),
                               distinct_args_program(new->command), ""));
    check_events(&warnings, comparison, OLD);
    check_events(&warnings, comparison, NEW);
    return warnings;
}

bool warnings_check_vanished(struct warnings *warnings, const struct comparison *comparison,
                             const struct pair *pair) {
    const struct row_figures *summary = comparison->sides[OLD];
    const struct metric *metric = pair->metrics[OLD];
    if (!metric_adds_up(metric)) return false;
    struct count *sums = sums_create(summary);
    for (size_t id = 0; id < summary->repeats->tree->process_count; id++)
        if (comparison->counterparts[OLD][id] == NO_MATCH) sums_add_process(summary, sums, id);
    double share =
        sums_mean(summary, sums, metric).number / sums_mean(summary, summary->total, metric).number;
    free(sums);
    if (!(share > 0.5)) return false;
    warn(warnings, xasprintf("processes that vanished had %s of the old run's %s; did the new run "
                             "do the same work?",
                             quantity_whole_percent(share).text, metric->noun));
    return true;
}

void warnings_destroy(struct warnings *warnings) {
    for (size_t i = 0; i < warnings->count; i++) free(warnings->items[i]);
    free(warnings->items);
}
