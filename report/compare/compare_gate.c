#include "report/compare/compare_gate.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/words.h"
#include "report/runs/match.h"

#define SPACES " \t\r\n"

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

/* The last = divides, since a native event's name may have its own. */
static bool parse_gate(struct gates *gates, char *text, struct error *error) {
    char *equals = strrchr(text, '=');
    double percent;
    if (!equals || equals == text || !parse_percent(equals + 1, &percent)) {
        error_set(error, EINVAL, "--fail-above: '%s' is not of the form EVENT=N%%", text);
        return error_remedy(error, "write it like --fail-above l1d-misses=5%%");
    }
    *equals = '\0';
    *APPEND(gates->items, gates->count) =
        (struct gate){.name = xstrdup(trimmed(text)), .limit_percent = percent};
    return true;
}

bool gates_parse(struct gates *gates, const char *list, struct error *error) {
    char *copy = xstrdup(list), *rest = copy;
    size_t count_before = gates->count;
    bool parsed = true;
    while (parsed && rest) {
        char *item = trimmed(strsep(&rest, ","));
        if (*item || (!rest && gates->count == count_before))
            parsed = parse_gate(gates, item, error);
    }
    free(copy);
    return parsed;
}

void gates_destroy(struct gates *gates) {
    for (size_t i = 0; i < gates->count; i++) free(gates->items[i].name);
    free(gates->items);
}

static bool refuse_name(const struct gate *gate, const struct comparison *comparison,
                        struct error *error) {
    bool in_old = metrics_find(comparison->metrics[OLD], gate->name);
    bool in_new = metrics_find(comparison->metrics[NEW], gate->name);
    if (in_old && in_new)
        error_set(error, 0, "in a simulated run it would describe the simulator");
    else if (in_old || in_new)
        error_set(error, 0, "the %s run did not count it", side_names[in_old ? NEW : OLD]);
    else
        error_set(error, 0, "neither run counted it");

    char *keys = NULL;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (!comparison->pairs[i].metrics[NEW]->rate)
            words_add(&keys, ", ", comparison->pairs[i].metrics[NEW]->key);
    if (keys) error_remedy(error, "both runs have %s", keys);
    free(keys);
    return false;
}

static bool is_whole(const struct metric *metric, const struct process *process) {
    size_t first = metric->rate ? metric->part : metric->slot;
    size_t second = metric->rate ? metric->whole : metric->slot;
    return process->own[first].state < COUNT_PARTIAL && process->own[second].state < COUNT_PARTIAL;
}

/* As with --sim-only: all that this run left out, it kept from the simulator, as did the other. */
static bool leaves_out_the_same(const struct comparison *comparison, const struct pair *pair,
                                enum side side) {
    const struct run *run = comparison->runs[side];
    if (!run_is_simulated(run) || run->scope != SCOPE_TREE) return false;
    for (size_t id = 0; id < run->process_count; id++) {
        if (is_whole(pair->metrics[side], run->processes[id])) continue;
        size_t other_id = comparison->counterparts[side][id];
        if (other_id == NO_MATCH || !(run->processes[id]->flags & PROCESS_NOT_SIMULATED))
            return false;
        const struct process *other = comparison->runs[!side]->processes[other_id];
        if (run->processes[id]->own->state != other->own->state) return false;
    }
    return true;
}

static bool check_total(const struct gate *gate, const struct comparison *comparison,
                        enum side side, struct error *error) {
    const char *which = side_names[side];
    struct value value = gate->change.values[side];
    const char *reason = comparison->totals[side][gate->pair->metrics[side]->slot].reason;
    if (isnan(value.number))
        error_set(error, 0, "the %s run has no figure for it", which);
    else if (value.state == COUNT_PARTIAL && !leaves_out_the_same(comparison, gate->pair, side))
        error_set(error, 0, "the %s run counted only part of it", which);
    else
        return true;
    return reason ? error_remedy(error, "the reason it gives: %s", reason) : false;
}

static bool can_decide(struct gate *gate, const struct comparison *comparison) {
    struct error *error = &gate->why;
    if (comparison->obstacle) return error_set(error, 0, "%s", comparison->obstacle);
    gate->pair = compare_find(comparison, gate->name);
    if (!gate->pair) return refuse_name(gate, comparison, error);

    const struct rate *rate = gate->pair->metrics[NEW]->rate;
    if (rate && (rate->kind == RATE_HIT || rate->kind == RATE_RATIO)) {
        error_set(error, 0, "it gets worse by falling, and a limit is on growth");
        return error_remedy(error, "put the limit on %s",
                            rate->kind == RATE_HIT ? rate->part : rate->whole);
    }
    gate->change = compare_change(comparison, gate->pair, comparison->totals);
    return check_total(gate, comparison, OLD, error) && check_total(gate, comparison, NEW, error);
}

void gate_judge(struct gate *gate, const struct comparison *comparison) {
    gate->result = GATE_UNDECIDED;
    if (!can_decide(gate, comparison)) return;
    /* Multiplied out, so that growth of exactly the limit isn't rounded over it. */
    double old = gate->change.values[OLD].number, new = gate->change.values[NEW].number;
    gate->result = 100 * (new - old) > gate->limit_percent * old ? GATE_TRIPPED : GATE_PASSED;
}
