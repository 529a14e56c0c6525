/* A comparison's findings, for js/comparison_page.js. */
#include <stdlib.h>

#include "base/memory.h"
#include "report/compare/phrases.h"
#include "report/export/json_out.h"
#include "report/html/data.h"
#include "report/html/words.h"
#include "report/table/cell.h"
#include "report/text/text_parts.h"

struct writer {
    const struct findings *findings;
    struct process_labels labels;
    unsigned signs; /* enum sign: those that the figures so far have */
};

/* NULL stays out. */
static void append(json_t *array, json_t *item) {
    if (item) json_array_append_new(array, item);
}

static json_t *from_value(struct writer *writer, const struct change *change, enum side side) {
    struct cell cell = cell_of_metric(change->pair->metrics[side], change->values[side]);
    writer->signs |= cell.sign;
    return json_string(cell.text);
}

static json_t *from_change(struct writer *writer, const struct change *change) {
    const struct findings *findings = writer->findings;
    const struct metric *metric = change->pair->metrics[NEW];
    return json_pack("{so s[oo] ss ss ss* sb}", "figure",
                     html_metric_words(findings->comparison->sides[NEW]->metrics, metric), "values",
                     from_value(writer, change, OLD), from_value(writer, change, NEW), "change",
                     phrase_change(change).text, "remark", phrase_remark(change), "tone",
                     html_tone(change), "prominent",
                     change->over_limit || metric == findings->ranked_by.metrics[NEW]);
}

static json_t *from_changes(struct writer *writer, const struct change *changes, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) append(array, from_change(writer, &changes[i]));
    return array;
}

/* A figure per thousand instructions only repeats two counts, so it is not prominent. */
static json_t *from_totals(struct writer *writer) {
    const struct findings *findings = writer->findings;
    json_t *totals = from_changes(writer, findings->totals, findings->total_count);
    for (size_t i = 0; i < findings->total_count; i++) {
        const struct rate *rate = findings->totals[i].pair->metrics[NEW]->rate;
        if (findings->totals[i].verdict != VERDICT_NOISE &&
            (!rate || rate->kind != RATE_PER_THOUSAND))
            json_out_set(json_array_get(totals, i), "prominent", json_true());
    }
    return totals;
}

static json_t *from_region(struct writer *writer, const struct finding *region, enum side side) {
    char *calls = phrase_calls(region);
    json_t *object =
        json_pack("{so so so}", "name",
                  json_out_escaped(region->regions[region->regions[side] ? side : !side]->name),
                  "suffix", json_sprintf(" %s", calls), "changes",
                  from_changes(writer, region->changes, region->change_count));
    free(calls);
    return object;
}

static json_t *from_process(const struct writer *writer, const struct finding *finding,
                            enum side side) {
    size_t id = finding->ids[side];
    return json_pack("{so ss ss}", "context",
                     json_out_label(process_labels_ancestors(&writer->labels, side, id)), "name",
                     writer->labels.of[side][id], "suffix",
                     text_pid(findings_process(writer->findings, finding, side)).text);
}

static json_t *from_changed(struct writer *writer, const struct finding *finding, enum side side) {
    const struct findings *findings = writer->findings;
    json_t *object = from_process(writer, finding, side), *remarks = json_array();
    const char *former = process_labels_former(&writer->labels, finding);
    if (former) append(remarks, json_sprintf("was %s", former));
    if (findings->comparison->by_order[finding->ids[NEW]])
        append(remarks, json_string("matched only by order"));
    if (findings_ended_otherwise(findings, finding))
        append(remarks,
               json_sprintf("%s, then %s",
                            quantity_outcome(findings_process(findings, finding, OLD)->exit).text,
                            quantity_outcome(findings_process(findings, finding, NEW)->exit).text));
    json_out_set(object, "remarks", remarks);
    json_out_set(object, "changes", from_changes(writer, finding->changes, finding->change_count));
    return object;
}

static json_t *from_unmatched(struct writer *writer, const struct finding *finding,
                              enum side side) {
    json_t *object = from_process(writer, finding, side), *values = json_pack("[ss]", "", "");
    json_array_set_new(values, side, from_value(writer, finding->changes, side));
    json_out_set(object, "change",
                 json_pack("{so ss}", "values", values, "change", side == NEW ? "new" : "gone"));
    return object;
}

static json_t *from_list(struct writer *writer, const struct finding_list *list, enum side side,
                         json_t *(*from_item)(struct writer *, const struct finding *, enum side)) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        append(array, from_item(writer, &list->items[i], side));
    return array;
}

/* " via parse in tool: instructions" */
static char *function_suffix(const struct function_changes *functions,
                             const struct function_change *function) {
    char *via = function->via ? html_function_name(function->via) : NULL;
    char *suffix = xasprintf("%s%s in %s", via ? " via " : "", via ? via : "", function->program);
    if (functions->counted) words_add(&suffix, ": ", function->change.pair->metrics[NEW]->noun);
    free(via);
    return suffix;
}

static json_t *from_functions(struct writer *writer) {
    const struct function_changes *functions = &writer->findings->functions;
    json_t *array = json_array();
    for (size_t i = 0; i < functions->count; i++) {
        const struct function_change *function = &functions->items[i];
        append(array,
               json_pack("{so so sb so}", "name", html_text(html_function_name(function->name)),
                         "suffix", html_text(function_suffix(functions, function)), "isFunction",
                         true, "change", from_change(writer, &function->change)));
    }
    return array;
}

/* Frees the heading. Without one, there is no list. */
static void add_list(json_t *lists, const char *name, char *heading, json_t *findings) {
    if (heading)
        append(lists, json_pack("{ss so sO}", "name", name, "heading", html_text(heading),
                                "findings", findings));
    json_decref(findings);
}

static json_t *from_lists(struct writer *writer) {
    const struct findings *findings = writer->findings;
    json_t *lists = json_array();
    if (!findings_repeat_totals(findings))
        add_list(lists, "changed", phrase_changed(findings),
                 from_list(writer, &findings->changed, NEW, from_changed));
    for (enum side side = SIDES; side-- > OLD;)
        if (findings->unmatched[side].count)
            add_list(lists, side == NEW ? "appeared" : "vanished", phrase_unmatched(findings, side),
                     from_list(writer, &findings->unmatched[side], side, from_unmatched));
    if (findings->regions.count)
        add_list(lists, "regions", xstrdup("Regions"),
                 from_list(writer, &findings->regions, NEW, from_region));
    add_list(lists, "functions", phrase_functions(&findings->functions), from_functions(writer));
    return lists;
}

/* Frees the text, which may be NULL, as may the class. */
static void add_verdict(json_t *verdicts, const char *class, char *text) {
    if (text) append(verdicts, json_pack("{so ss*}", "text", html_text(text), "style", class));
}

static json_t *from_verdicts(const struct findings *findings) {
    json_t *verdicts = json_array();
    for (size_t i = 0; i < findings->gates->count; i++) {
        const struct gate *gate = &findings->gates->items[i];
        add_verdict(verdicts, gate->result == GATE_PASSED ? NULL : "worse", phrase_gate(gate));
        add_verdict(verdicts, NULL, phrase_gate_doubt(gate));
        if (gate->result == GATE_UNDECIDED && gate->why.remedy[0])
            add_verdict(verdicts, NULL, xasprintf("(%s)", gate->why.remedy));
    }
    for (size_t i = 0; i < findings->warnings.count; i++)
        add_verdict(verdicts, "inexact", xasprintf("Warning: %s", findings->warnings.items[i]));
    return verdicts;
}

/* That of the limits if there are any, or else of the leading total. */
static const char *overall_tone(const struct findings *findings) {
    if (findings->gates->count)
        return gates_result(findings->gates) == GATE_PASSED ? NULL : "worse";
    for (size_t i = 0; i < findings->total_count && !findings->warnings.obstacle; i++)
        if (findings->totals[i].pair == findings->comparison->lead)
            return html_tone(&findings->totals[i]);
    return NULL;
}

static json_t *from_side(const struct findings *findings, enum side side) {
    json_t *object = json_object();
    html_set_title(object, findings->comparison->sides[side]);
    return object;
}

/* They explain the signs in the figures that were made before them. */
static json_t *from_notes(const struct writer *writer) {
    json_t *notes = json_array();
    append(notes, html_text(phrase_by_order(writer->findings)));
    append(notes, html_text(phrase_without_figures(writer->findings)));
    for (unsigned sign = 1; sign <= writer->signs; sign <<= 1)
        append(notes, json_out_escaped(phrase_sign(writer->signs & sign)));
    return notes;
}

void html_comparison_write(FILE *out, const struct findings *findings, const struct view *view) {
    struct writer writer = {findings,
                            .labels = process_labels_create(findings, view, CHARSET_UTF8)};
    json_t *object =
        json_pack("{so* ss* so s[oo] so so}", "headline", html_text(phrase_headline(findings)),
                  "tone", overall_tone(findings), "verdicts", from_verdicts(findings), "sides",
                  from_side(findings, OLD), from_side(findings, NEW), "totals",
                  from_totals(&writer), "lists", from_lists(&writer));
    json_out_set(object, "notes", from_notes(&writer));
    fputc('{', out);
    if (findings->functions.pair)
        html_call_changes_write(out, findings->comparison, findings->functions.pair);
    fputs("\"comparison\":", out);
    json_out_write(out, object);
    fputc('}', out);
    process_labels_destroy(&writer.labels);
}
