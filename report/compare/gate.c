#include "report/compare/gate.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/label.h"
#include "report/runs/match.h"

#define SPACES " \t\r\n"

enum { MOST_REGIONS_NAMED = 8 };

static char *trimmed(char *text) {
    text += strspn(text, SPACES);
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1])) *--end = '\0';
    return text;
}

/* The % is required: a bare 5 could be 5%, five times, or five events. */
static bool parse_percent(const char *text, double *percent) {
    text += strspn(text, SPACES);
    text += *text == '+';
    char *end;
    *percent = strtod(text, &end);
    return end > text && end == text + strspn(text, "0123456789.") && isfinite(*percent) &&
           strcmp(end + strspn(end, SPACES), "%") == 0;
}

/* The percentage follows the last =, since a native event's name may have its own. No event's name
 * has an @. */
static bool parse_gate(struct gates *gates, char *text, struct error *error) {
    char *equals = strrchr(text, '='), *at = strchr(text, '@');
    double percent;
    if (!equals || equals == text || at == text || !parse_percent(equals + 1, &percent) ||
        (at && at + 1 + strspn(at + 1, SPACES) == equals)) {
        error_set(error, EINVAL, "--fail-above: '%s' is not of the form EVENT=N%%", text);
        return error_remedy(error, "write it like --fail-above l1d-misses=5%%, or for a region "
                                   "l1d-misses@solve=5%%");
    }
    *equals = '\0';
    if (at) *at = '\0';
    *APPEND(gates->items, gates->count) = (struct gate){
        .name = xstrdup(trimmed(text)),
        .region = at ? xstrdup(trimmed(at + 1)) : NULL,
        .limit_percent = percent,
    };
    return true;
}

/* As strsep, but a comma between @ and = is part of a region's name. */
static char *next_item(char **rest) {
    char *item = *rest;
    *rest += strcspn(*rest, "@,");
    if (**rest == '@') *rest += strcspn(*rest, "=");
    strsep(rest, ",");
    return trimmed(item);
}

bool gates_parse(struct gates *gates, const char *list, struct error *error) {
    char *copy = xstrdup(list), *rest = copy;
    size_t count_before = gates->count;
    bool parsed = true;
    while (parsed && rest) {
        char *item = next_item(&rest);
        if (*item || (!rest && gates->count == count_before))
            parsed = parse_gate(gates, item, error);
    }
    free(copy);
    return parsed;
}

void gates_destroy(struct gates *gates) {
    for (size_t i = 0; i < gates->count; i++) {
        free(gates->items[i].name);
        free(gates->items[i].region);
        free(gates->items[i].likely_cause);
    }
    free(gates->items);
}

static bool refuse_for_model(const struct comparison *comparison, const struct metric *metric,
                             struct error *error) {
    const char *old = comparison->sides[OLD]->first->sim_model;
    error_set(error, 0, "it depends on the cache model, which was %s, then %s", old,
              comparison->sides[NEW]->first->sim_model);
    if (metric->of_cpu_model)
        return error_remedy(error, "--sim-model=lru doesn't count it: make both runs with "
                                   "--sim-model=cpu");
    return error_remedy(error,
                        "make the new run with --sim-model=%s, or the old one again with "
                        "--sim-model=%s",
                        old, comparison->sides[NEW]->first->sim_model);
}

static bool refuse_name(const struct gate *gate, const struct comparison *comparison,
                        struct error *error) {
    const struct metric *old = metrics_find(comparison->sides[OLD]->metrics, gate->name);
    const struct metric *new = metrics_find(comparison->sides[NEW]->metrics, gate->name);
    const struct metric *either = new ? new : old;
    if (!either)
        error_set(error, 0, "neither run counted it");
    else if (compare_model_decides(comparison, either))
        return refuse_for_model(comparison, either, error);
    else if (old && new)
        error_set(error, 0, "in a simulated run it would describe the simulator");
    else
        error_set(error, 0, "the %s run did not count it", side_names[old ? NEW : OLD]);

    char *keys = NULL;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (!comparison->pairs[i].metrics[NEW]->rate)
            words_add(&keys, ", ", comparison->pairs[i].metrics[NEW]->key);
    if (keys) error_remedy(error, "both runs have %s", keys);
    free(keys);
    return false;
}

static bool find_region(const struct gate *gate, const struct comparison *comparison,
                        enum side side, struct count **sums, struct error *error) {
    const struct region_totals *regions = &comparison->regions[side];
    const struct region_total *region = region_totals_find(regions, gate->region);
    if (region) {
        *sums = region->sums;
        return true;
    }
    error_set(error, 0, "the %s run has no such region", side_names[side]);
    char *names = NULL;
    for (size_t i = 0; i < regions->count && i < MOST_REGIONS_NAMED; i++)
        words_add(&names, ", ", regions->items[i].name);
    if (names)
        error_remedy(error, "it has %s%s", names,
                     regions->count > MOST_REGIONS_NAMED ? ", ..." : "");
    free(names);
    return false;
}

static bool is_whole(const struct metric *metric, const struct process *process) {
    size_t first = metric->rate ? metric->part : metric->slot;
    size_t second = metric->rate ? metric->whole : metric->slot;
    return process->own[first].state < COUNT_PARTIAL && process->own[second].state < COUNT_PARTIAL;
}

/* Whether each process that this side did not count in full ran outside the simulator, and so did
 * its counterpart, as with the same --sim-only. The partial totals are then comparable. */
static bool leaves_out_the_same(const struct comparison *comparison, const struct pair *pair,
                                enum side side) {
    const struct repeats *repeats = comparison->sides[side]->repeats;
    if (!run_is_simulated(repeats->runs[0]) || repeats->runs[0]->scope != SCOPE_TREE) return false;
    for (size_t id = 0; id < repeats->tree->process_count; id++) {
        size_t other_id = comparison->counterparts[side][id];
        for (size_t run = 0; run < repeats->count; run++) {
            const struct process *process = repeats_process(repeats, id, run);
            if (!process || is_whole(pair->metrics[side], process)) continue;
            if (other_id == NO_MATCH || !(process->flags & PROCESS_NOT_SIMULATED)) return false;
            const struct process *other =
                repeats_example(comparison->sides[!side]->repeats, other_id);
            if (process->own->state != other->own->state) return false;
        }
    }
    return true;
}

static bool check_figure(const struct gate *gate, const struct comparison *comparison,
                         enum side side, struct count *sums, struct error *error) {
    const struct row_figures *summary = comparison->sides[side];
    const struct pair *pair = gate->change.pair;
    struct value value = gate->change.values[side];
    if (isnan(value.number))
        error_set(error, 0, "the %s run has no figure for it", side_names[side]);
    else if (value.state == COUNT_PARTIAL &&
             (gate->region || !leaves_out_the_same(comparison, pair, side)))
        error_set(error, 0, "the %s run counted only part of it", side_names[side]);
    else
        return true;
    for (size_t run = 0; run < summary->repeats->count; run++) {
        const char *reason = sums_of_run(summary, sums, run)[pair->metrics[side]->slot].reason;
        if (reason) return error_remedy(error, "the reason it gives: %s", reason);
    }
    return false;
}

static bool can_decide(struct gate *gate, const struct comparison *comparison) {
    struct error *error = &gate->why;
    const struct pair *pair = compare_find(comparison, gate->name);
    if (!pair) return refuse_name(gate, comparison, error);
    if (change_more_is_better(pair)) {
        const struct rate *rate = pair->metrics[NEW]->rate;
        error_set(error, 0, "it gets worse by falling, and a limit is on growth");
        return error_remedy(error, "put the limit on %s",
                            rate->kind == RATE_HIT ? rate->part : rate->whole);
    }
    struct count *sums[SIDES] = {comparison->sides[OLD]->total, comparison->sides[NEW]->total};
    for (enum side side = OLD; gate->region && side < SIDES; side++)
        if (!find_region(gate, comparison, side, &sums[side], error)) return false;
    gate->change = change_between(comparison, pair, sums);
    return check_figure(gate, comparison, OLD, sums[OLD], error) &&
           check_figure(gate, comparison, NEW, sums[NEW], error);
}

void gate_judge(struct gate *gate, const struct comparison *comparison, const char *obstacle) {
    gate->result = GATE_UNDECIDED;
    if (obstacle)
        error_set(&gate->why, 0, "%s", obstacle);
    else if (can_decide(gate, comparison))
        gate->result =
            change_exceeds(&gate->change, gate->limit_percent) ? GATE_TRIPPED : GATE_PASSED;
    if (gate->result == GATE_TRIPPED)
        gate->likely_cause = likely_cause_of(comparison, &gate->change);
}

enum gate_result gates_result(const struct gates *gates) {
    enum gate_result worst = GATE_PASSED;
    for (size_t i = 0; i < gates->count; i++)
        if (gates->items[i].result > worst) worst = gates->items[i].result;
    return worst;
}
