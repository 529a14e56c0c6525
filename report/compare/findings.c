#include "report/compare/findings.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/match.h"
#include "report/runs/ranks.h"

const struct process *findings_process(const struct findings *findings,
                                       const struct finding *finding, enum side side) {
    return repeats_example(findings->comparison->sides[side]->repeats, finding->ids[side]);
}

bool findings_ended_otherwise(const struct findings *findings, const struct finding *finding) {
    struct outcome old = findings_process(findings, finding, OLD)->exit;
    struct outcome new = findings_process(findings, finding, NEW)->exit;
    return old.kind != new.kind || old.value != new.value;
}

bool findings_repeat_totals(const struct findings *findings) {
    struct row_figures *const *sides = findings->comparison->sides;
    return findings->changed.count == 1 && sides[OLD]->repeats->tree->process_count == 1 &&
           sides[NEW]->repeats->tree->process_count == 1;
}

/* The limit that this figure has exceeded, or NULL. A NULL region stands for the whole run. */
static const struct gate *tripped_gate(const struct findings *findings, const struct pair *pair,
                                       const char *region) {
    for (size_t i = 0; i < findings->gates->count; i++) {
        const struct gate *gate = &findings->gates->items[i];
        bool same =
            region && gate->region ? strcmp(region, gate->region) == 0 : !region && !gate->region;
        if (same && gate->result == GATE_TRIPPED && gate->change.pair == pair) return gate;
    }
    return NULL;
}

/* A limit says how much matters to the user, so it overrules the noise. */
static struct change gated_change(const struct findings *findings, const struct pair *pair,
                                  struct count *const sums[SIDES], const char *region) {
    struct change change = change_between(findings->comparison, pair, sums);
    change.over_limit = tripped_gate(findings, pair, region) != NULL;
    if (change.over_limit && change.verdict == VERDICT_NOISE) change.verdict = VERDICT_CHANGED;
    return change;
}

/* When a total is over its limit, a process counts as changed if it is over that limit too and has
 * at least an even share of the total's growth. */
static struct change process_change(const struct findings *findings, const struct pair *pair,
                                    struct count *const sums[SIDES]) {
    struct change change = change_of_process(findings->comparison, pair, sums);
    const struct gate *gate = tripped_gate(findings, pair, NULL);
    double processes = (double)findings->comparison->sides[NEW]->repeats->tree->process_count;
    if (gate && change.verdict == VERDICT_NOISE && change_exceeds(&change, gate->limit_percent) &&
        change_difference(&change) * processes >= change_difference(&gate->change))
        change.verdict = VERDICT_CHANGED;
    return change;
}

/* A process's elapsed time is mostly its waiting for others, and an MPKI only repeats its counts.
 */
static bool is_notable(const struct change *change) {
    const struct metric *metric = change->pair->metrics[NEW];
    if (change->over_limit) return true;
    if (metric->kind == METRIC_ELAPSED || (metric->rate && metric->rate->kind == RATE_PER_THOUSAND))
        return false;
    bool few = change->values[OLD].few && change->values[NEW].few;
    return !few && (change->verdict == VERDICT_CHANGED || change->verdict == VERDICT_UNKNOWN);
}

/* The old and the new value, with no verdict. A side whose sums are NULL has no value. */
static struct change bare_change(const struct findings *findings, const struct pair *pair,
                                 struct count *const sums[SIDES]) {
    struct change change = {.pair = pair, .noise = NAN, .verdict = VERDICT_UNKNOWN};
    for (enum side side = OLD; side < SIDES; side++)
        change.values[side] =
            sums[side]
                ? sums_mean(findings->comparison->sides[side], sums[side], pair->metrics[side])
                : (struct value){.number = NAN, .state = COUNT_NOT_COUNTED};
    return change;
}

static void add(struct finding_list *list, struct finding finding, const struct change *lead) {
    finding.size = fabs(change_difference(lead));
    finding.order = list->count;
    *APPEND(list->items, list->count) = finding;
}

static void find_changed(struct findings *findings, struct finding finding,
                         struct count *const sums[SIDES]) {
    const struct comparison *comparison = findings->comparison;
    bool has_figures = false;
    for (size_t i = 0; i < comparison->pair_count; i++) {
        struct change change = process_change(findings, &comparison->pairs[i], sums);
        has_figures |=
            change.verdict != VERDICT_ABSENT && change.pair->metrics[NEW]->kind != METRIC_ELAPSED;
        if (is_notable(&change)) *APPEND(finding.changes, finding.change_count) = change;
    }
    bool changed = finding.change_count || findings_ended_otherwise(findings, &finding);
    struct change lead = bare_change(findings, &findings->ranked_by, sums);
    if (changed) add(&findings->changed, finding, &lead);
    findings->compared += changed || has_figures;
    findings->without_figures += !changed && !has_figures;
    findings->by_order += comparison->by_order[finding.ids[NEW]];
}

static void find_process(struct findings *findings, struct finding finding,
                         struct count *const scratch[SIDES]) {
    struct count *sums[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct row_figures *summary = findings->comparison->sides[side];
        if (finding.ids[side] == NO_MATCH) continue;
        if (ranks_is_title(summary->first, findings_process(findings, &finding, side))) return;
        sums[side] = scratch[side];
        sums_clear(summary, sums[side]);
        sums_add_process(summary, sums[side], finding.ids[side]);
    }
    if (sums[OLD] && sums[NEW]) return find_changed(findings, finding, sums);
    *APPEND(finding.changes, finding.change_count) =
        bare_change(findings, &findings->ranked_by, sums);
    add(&findings->unmatched[sums[NEW] ? NEW : OLD], finding, finding.changes);
}

static void find_processes(struct findings *findings) {
    const struct comparison *comparison = findings->comparison;
    struct row_figures *const *sides = comparison->sides;
    struct count *scratch[SIDES] = {sums_create(sides[OLD]), sums_create(sides[NEW])};
    for (size_t id = 0; id < sides[NEW]->repeats->tree->process_count; id++)
        find_process(findings, (struct finding){.ids = {comparison->counterparts[NEW][id], id}},
                     scratch);
    for (size_t id = 0; id < sides[OLD]->repeats->tree->process_count; id++)
        if (comparison->counterparts[OLD][id] == NO_MATCH)
            find_process(findings, (struct finding){.ids = {id, NO_MATCH}}, scratch);
    free(scratch[OLD]);
    free(scratch[NEW]);
}

static void find_region(struct findings *findings, const struct region_total *old,
                        const struct region_total *new) {
    const struct comparison *comparison = findings->comparison;
    struct finding finding = {.regions = {old, new}};
    struct count *sums[SIDES] = {old ? old->sums : NULL, new ? new->sums : NULL};
    for (size_t i = 0; old && new &&i < comparison->pair_count; i++) {
        struct change change = gated_change(findings, &comparison->pairs[i], sums, new->name);
        if (is_notable(&change) ||
            (change.pair == comparison->lead && change.verdict != VERDICT_ABSENT))
            *APPEND(finding.changes, finding.change_count) = change;
    }
    struct change lead = bare_change(findings, &findings->ranked_by, sums);
    if (!old || !new) *APPEND(finding.changes, finding.change_count) = lead;
    add(&findings->regions, finding, &lead);
}

static void find_regions(struct findings *findings) {
    const struct region_totals *old = &findings->comparison->regions[OLD];
    const struct region_totals *new = &findings->comparison->regions[NEW];
    for (size_t i = 0; i < new->count; i++)
        find_region(findings, region_totals_find(old, new->items[i].name), &new->items[i]);
    for (size_t i = 0; i < old->count; i++)
        if (!region_totals_find(new, old->items[i].name))
            find_region(findings, &old->items[i], NULL);
}

static void find_totals(struct findings *findings) {
    const struct comparison *comparison = findings->comparison;
    struct count *sums[SIDES] = {comparison->sides[OLD]->total, comparison->sides[NEW]->total};
    for (size_t i = 0; i < comparison->pair_count; i++) {
        struct change change = gated_change(findings, &comparison->pairs[i], sums, NULL);
        if (change.verdict != VERDICT_ABSENT)
            *APPEND(findings->totals, findings->total_count) = change;
    }
}

/* Warns at most once that processes vanished: for a figure with a limit, or for the leading one. */
static void check_vanished(struct findings *findings) {
    const struct comparison *comparison = findings->comparison;
    for (size_t i = 0; i < findings->gates->count; i++) {
        const struct gate *gate = &findings->gates->items[i];
        if (gate->result != GATE_UNDECIDED &&
            warnings_check_vanished(&findings->warnings, comparison, gate->change.pair))
            return;
    }
    if (comparison->lead)
        warnings_check_vanished(&findings->warnings, comparison, comparison->lead);
}

/* Processes have no counts in a run that was split by CPU. */
static struct pair choose_ranking(const struct comparison *comparison) {
    struct pair pair;
    for (enum side side = OLD; side < SIDES; side++) {
        const struct row_figures *summary = comparison->sides[side];
        pair.metrics[side] = summary->first->scope != SCOPE_TREE ? summary->metrics->cpu
                             : comparison->lead                  ? comparison->lead->metrics[side]
                                                                 : summary->metrics->lead;
    }
    return pair;
}

static int by_size(const void *left, const void *right) {
    const struct finding *a = left, *b = right;
    if (a->size != b->size) return a->size < b->size ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static void sort(struct finding_list *list) {
    if (list->items) qsort(list->items, list->count, sizeof *list->items, by_size);
}

struct findings *findings_create(const struct comparison *comparison, struct gates *gates) {
    struct findings *findings = xcalloc(1, sizeof *findings);
    *findings = (struct findings){.comparison = comparison,
                                  .gates = gates,
                                  .warnings = warnings_of(comparison),
                                  .functions = function_changes_find(comparison),
                                  .ranked_by = choose_ranking(comparison)};
    for (size_t i = 0; i < gates->count; i++)
        gate_judge(&gates->items[i], comparison, findings->warnings.obstacle);
    check_vanished(findings);
    assert(!findings->warnings.obstacle || !gates->count || gates_result(gates) == GATE_UNDECIDED);
    find_totals(findings);
    find_regions(findings);
    find_processes(findings);
    sort(&findings->regions);
    sort(&findings->changed);
    sort(&findings->unmatched[OLD]);
    sort(&findings->unmatched[NEW]);
    return findings;
}

static void list_destroy(struct finding_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->items[i].changes);
    free(list->items);
}

void findings_destroy(struct findings *findings) {
    list_destroy(&findings->regions);
    list_destroy(&findings->changed);
    list_destroy(&findings->unmatched[OLD]);
    list_destroy(&findings->unmatched[NEW]);
    function_changes_destroy(&findings->functions);
    warnings_destroy(&findings->warnings);
    free(findings->totals);
    free(findings);
}
