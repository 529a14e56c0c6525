/* docs/compare.md lists the fields. Every list is whole, whatever the view. */
#include <math.h>
#include <stdlib.h>

#include "report/compare/findings.h"
#include "report/compare/phrases.h"
#include "report/export/json_out.h"
#include "report/runs/match.h"

enum { COMPARISON_FORMAT = 1 };

static const char *const verdict_names[] = {[VERDICT_ABSENT] = "unknown",
                                            [VERDICT_UNKNOWN] = "unknown",
                                            [VERDICT_NOISE] = "noise",
                                            [VERDICT_CHANGED] = "changed"};
static const char *const result_names[] = {
    [GATE_PASSED] = "passed", [GATE_TRIPPED] = "failed", [GATE_UNDECIDED] = "undecided"};

static json_t *number(double value) {
    if (!isfinite(value)) return json_null();
    bool whole = value == floor(value) && fabs(value) < 0x1p63;
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

/* Frees the text. */
static json_t *taken(char *text) {
    json_t *string = json_out_escaped(text);
    free(text);
    return string;
}

static json_t *from_args(const struct args *args) {
    json_t *array = json_array();
    for (const char *arg = args_first(args); arg; arg = args_next(args, arg))
        json_array_append_new(array, json_out_escaped(arg));
    return array;
}

static json_t *from_outcome(struct outcome outcome) {
    if (outcome.kind == OUTCOME_UNKNOWN) return json_null();
    return json_pack("{si}", outcome.kind == OUTCOME_CODE ? "code" : "signal", outcome.value);
}

static json_t *from_side(const struct row_figures *summary) {
    const struct run *run = summary->first;
    json_t *object =
        json_pack("{so sI so}", "command", from_args(run->command), "runs",
                  (json_int_t)summary->repeats->count, "exit", from_outcome(run->exit));
    json_out_set(object, "source", json_out_escaped(run->source));
    json_out_set(object, "sim_engine", json_out_escaped(run->sim_engine));
    json_out_set(object, "sim_model", json_out_escaped(run->sim_model));
    json_out_set(object, "sim_revision", run->simulated ? json_integer(run->sim_revision) : NULL);
    json_out_set(object, "geometry", json_out_escaped(run->geometry));
    return object;
}

static json_t *doubt_about(struct value value) {
    if (value.state == COUNT_ESTIMATED) return json_string("estimated");
    return value.state == COUNT_PARTIAL ? json_string("partial") : NULL;
}

static json_t *from_change(const struct change *change) {
    bool comparable = change->verdict >= VERDICT_NOISE;
    json_t *object = json_pack(
        "{so so so so so ss}", "name", json_out_escaped(change->pair->metrics[NEW]->key), "old",
        number(change->values[OLD].number), "new", number(change->values[NEW].number), "growth",
        number(comparable ? change_growth(change) : NAN), "noise", number(change->noise), "verdict",
        verdict_names[change->verdict]);
    json_out_set(object, "old_state", doubt_about(change->values[OLD]));
    json_out_set(object, "new_state", doubt_about(change->values[NEW]));
    json_out_set(object, "over_limit", change->over_limit ? json_true() : NULL);
    return object;
}

static json_t *from_changes(const struct change *changes, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, from_change(&changes[i]));
    return array;
}

static json_t *from_region(const struct findings *findings, const struct finding *region) {
    (void)findings;
    const struct region_total *old = region->regions[OLD], *new = region->regions[NEW];
    return json_pack("{so so so so}", "name", json_out_escaped((new ? new : old)->name),
                     "old_calls", number(old ? old->calls : NAN), "new_calls",
                     number(new ? new->calls : NAN), "figures",
                     from_changes(region->changes, region->change_count));
}

static json_t *from_process_of(const struct findings *findings, const struct finding *finding,
                               enum side side) {
    if (finding->ids[side] == NO_MATCH) return json_null();
    const struct process *process = findings_process(findings, finding, side);
    json_t *object =
        json_pack("{sI si so so}", "id", (json_int_t)process->id, "pid", process->pid, "argv",
                  from_args(process->args), "exit", from_outcome(process->exit));
    json_out_set(object, "title", json_out_escaped(process->title));
    json_out_set(object, "cwd", json_out_escaped(process->cwd));
    return object;
}

static json_t *from_process(const struct findings *findings, const struct finding *finding) {
    json_t *object = json_pack("{so so so}", "old", from_process_of(findings, finding, OLD), "new",
                               from_process_of(findings, finding, NEW), "figures",
                               from_changes(finding->changes, finding->change_count));
    if (finding->ids[OLD] != NO_MATCH && finding->ids[NEW] != NO_MATCH)
        json_out_set(object, "by_order",
                     json_boolean(findings->comparison->by_order[finding->ids[NEW]]));
    return object;
}

static json_t *from_list(const struct findings *findings, const struct finding_list *list,
                         json_t *(*from)(const struct findings *, const struct finding *)) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, from(findings, &list->items[i]));
    return array;
}

static json_t *from_processes(const struct findings *findings) {
    return json_pack("{sI sI so so so}", "matched",
                     (json_int_t)findings->compared + (json_int_t)findings->without_figures,
                     "matched_by_order", (json_int_t)findings->by_order, "changed",
                     from_list(findings, &findings->changed, from_process), "appeared",
                     from_list(findings, &findings->unmatched[NEW], from_process), "vanished",
                     from_list(findings, &findings->unmatched[OLD], from_process));
}

static json_t *from_samples(const struct function_changes *functions, uint64_t samples) {
    return functions->counted ? json_null() : json_integer((json_int_t)samples);
}

static json_t *from_functions(const struct function_changes *functions) {
    if (!functions->pair) return json_null();
    json_t *array = json_array();
    for (size_t i = 0; i < functions->count; i++) {
        const struct function_change *function = &functions->items[i];
        json_t *object =
            json_pack("{so so so*}", "name", json_out_escaped(function->name), "program",
                      json_out_escaped(function->program), "via", json_out_escaped(function->via));
        json_out_set(object, "old_samples", from_samples(functions, function->samples[OLD]));
        json_out_set(object, "new_samples", from_samples(functions, function->samples[NEW]));
        json_out_set(object, "figure", from_change(&function->change));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *from_gate(const struct gate *gate) {
    json_t *object = json_pack("{so so ss so}", "name", json_out_escaped(gate->name), "percent",
                               number(gate->limit_percent), "result", result_names[gate->result],
                               "message", taken(phrase_gate(gate)));
    json_out_set(object, "region", json_out_escaped(gate->region));
    json_out_set(object, "likely_cause", json_out_escaped(gate->likely_cause));
    if (gate->result == GATE_UNDECIDED && gate->why.remedy[0])
        json_out_set(object, "remedy", json_out_escaped(gate->why.remedy));
    return object;
}

void compare_write_json(FILE *out, const struct findings *findings, const struct view *view) {
    (void)view;
    json_t *warnings = json_array(), *limits = json_array();
    for (size_t i = 0; i < findings->warnings.count; i++)
        json_array_append_new(warnings, json_out_escaped(findings->warnings.items[i]));
    for (size_t i = 0; i < findings->gates->count; i++)
        json_array_append_new(limits, from_gate(&findings->gates->items[i]));

    json_t *object = json_pack("{si}", "comparison_format", COMPARISON_FORMAT);
    for (enum side side = OLD; side < SIDES; side++)
        json_out_set(object, side_names[side], from_side(findings->comparison->sides[side]));
    json_out_set(object, "warnings", warnings);
    json_out_set(object, "limits", limits);
    json_out_set(object, "totals", from_changes(findings->totals, findings->total_count));
    json_out_set(object, "regions", from_list(findings, &findings->regions, from_region));
    json_out_set(object, "functions", from_functions(&findings->functions));
    json_out_set(object, "processes", from_processes(findings));
    json_out_write(out, object);
    fputc('\n', out);
}
