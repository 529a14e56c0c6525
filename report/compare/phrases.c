#include "report/compare/phrases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_labels.h"
#include "report/labels/label.h"
#include "report/table/cell.h"
#include "report/text/text_parts.h"

enum { ANCESTORS_NAMED = 2 };

static struct quantity growth_of(const struct change *change) {
    double growth = change_growth(change);
    if (growth == 0) return (struct quantity){"same"};
    if (isinf(growth)) return (struct quantity){"from 0"};
    if (fabs(growth) < 0.00005) return (struct quantity){"<0.01%"};
    if (growth >= 1) return quantity_times(1 + growth);
    if (growth > -1 && growth < -0.999) return (struct quantity){"-99.9%"};
    struct quantity percent;
    snprintf(percent.text, sizeof percent.text, "%+.*f%%", fabs(growth) < 0.01 ? 2 : 1,
             100 * growth);
    return percent;
}

/* A percentage changes by points. */
struct quantity phrase_change(const struct change *change) {
    const struct rate *rate = change->pair->metrics[NEW]->rate;
    double difference = change_difference(change);
    if (change->verdict == VERDICT_UNKNOWN) return (struct quantity){"unknown"};
    if (!rate || difference == 0 || (rate->kind != RATE_HIT && rate->kind != RATE_MISS))
        return growth_of(change);
    if (fabs(difference) < 0.00005) return (struct quantity){"<0.01 pt"};
    struct quantity points;
    snprintf(points.text, sizeof points.text, "%+.2f pt", 100 * difference);
    return points;
}

const char *phrase_remark(const struct change *change) {
    if (change->over_limit) return "over its limit";
    return change->verdict == VERDICT_NOISE && change_growth(change) != 0 ? "within noise" : "";
}

char *phrase_headline(const struct findings *findings) {
    static const char *const results[] = {[GATE_PASSED] = "within the limits",
                                          [GATE_TRIPPED] = "over a limit",
                                          [GATE_UNDECIDED] = "a limit could not be applied"};
    char *headline = NULL;
    if (findings->gates->count) words_add(&headline, "; ", results[gates_result(findings->gates)]);
    for (size_t i = 0; i < findings->total_count && !findings->warnings.obstacle; i++) {
        const struct change *change = &findings->totals[i];
        if (change->pair != findings->comparison->lead) continue;
        char *lead = xasprintf("%s %s", change->pair->metrics[NEW]->noun,
                               change->verdict == VERDICT_NOISE ? "unchanged beyond noise"
                                                                : phrase_change(change).text);
        words_add(&headline, "; ", lead);
        free(lead);
    }
    return headline;
}

static char *gated_figure(const struct gate *gate) {
    const char *name =
        gate->result == GATE_UNDECIDED ? gate->name : gate->change.pair->metrics[NEW]->key;
    return gate->region ? xasprintf("%s in region %s", name, gate->region) : xstrdup(name);
}

static char *verdict_of(const struct gate *gate, const char *figure) {
    const struct change *change = &gate->change;
    const struct metric *const *metrics = change->pair->metrics;
    return xasprintf(
        "%s: %s went from %s to %s (%s), %s the limit of %g%%%s",
        gate->result == GATE_TRIPPED ? "FAILED" : "Passed", figure,
        cell_of_metric(metrics[OLD], change->values[OLD]).text,
        cell_of_metric(metrics[NEW], change->values[NEW]).text, growth_of(change).text,
        gate->result == GATE_TRIPPED ? "over" : "within", gate->limit_percent,
        change->values[NEW].state == COUNT_PARTIAL ? ", in the processes that were simulated" : "");
}

char *phrase_gate(const struct gate *gate) {
    char *figure = gated_figure(gate);
    char *line = gate->result == GATE_UNDECIDED
                     ? xasprintf("cannot apply the limit on %s: %s", figure, gate->why.cause)
                     : verdict_of(gate, figure);
    free(figure);
    return line;
}

char *phrase_gate_doubt(const struct gate *gate) {
    const struct change *change = &gate->change;
    struct value old = change->values[OLD], new = change->values[NEW];
    double most = 1 + gate->limit_percent / 100;
    if (gate->result != GATE_UNDECIDED &&
        fabs(new.number - most *old.number) < new.error + most *old.error)
        return xstrdup("Warning: the error of --fast could decide this limit; run without --fast.");
    if (gate->likely_cause) return xstrdup(gate->likely_cause);
    if (gate->result != GATE_TRIPPED || change->verdict != VERDICT_NOISE) return NULL;
    return xasprintf("Such runs can differ by %s by chance; more repeats on each side narrow that.",
                     quantity_of(change->pair->metrics[NEW], change->noise).text);
}

char *phrase_calls(const struct finding *region) {
    const struct region_total *old = region->regions[OLD], *new = region->regions[NEW];
    double calls = (old ? old : new)->calls;
    char *first = xasprintf("%s call%s", quantity_count(calls).text, calls == 1 ? "" : "s");
    if (old && new && old->calls == new->calls) return first;
    char *both = old && new
                     ? xasprintf("%s, then %s", first, quantity_count(new->calls).text)
                     : xasprintf("%s, only in the %s run", first, side_names[old ? OLD : NEW]);
    free(first);
    return both;
}

char *phrase_functions(const struct function_changes *functions) {
    if (!functions->pair) return functions->why_not ? xstrdup(functions->why_not) : NULL;
    if (functions->counted)
        return xstrdup(functions->count ? "Functions that changed, by their own counts"
                                        : "No function's counts changed beyond noise.");
    const char *noun = functions->pair->metrics[NEW]->noun;
    if (!functions->count)
        return xasprintf("No function's %s changed beyond sampling noise.", noun);
    return xasprintf("Functions that changed, by %s as estimated from samples", noun);
}

char *phrase_changed(const struct findings *findings) {
    size_t compared = findings->compared;
    const char *plural = text_writer_plural(compared, "es");
    if (!compared) return NULL;
    if (!findings->changed.count)
        return xasprintf("No change beyond noise in %zu matched process%s.", compared, plural);
    return xasprintf("Changed: %zu of %zu matched process%s", findings->changed.count, compared,
                     plural);
}

char *phrase_without_figures(const struct findings *findings) {
    size_t count = findings->without_figures;
    if (!count) return NULL;
    return xasprintf("No figures to compare for %zu process%s.", count,
                     text_writer_plural(count, "es"));
}

char *phrase_by_order(const struct findings *findings) {
    size_t count = findings->by_order;
    if (!count) return NULL;
    return xasprintf("%zu process%s matched only by order: no command, title or folder tells %s "
                     "from others.",
                     count, count == 1 ? " was" : "es were", count == 1 ? "it" : "them");
}

char *phrase_unmatched(const struct findings *findings, enum side side) {
    size_t count = findings->unmatched[side].count;
    return xasprintf("%s: %zu process%s, by %s", side == NEW ? "Appeared" : "Vanished", count,
                     text_writer_plural(count, "es"), findings->ranked_by.metrics[side]->noun);
}

const char *phrase_sign(unsigned sign) {
    switch (sign) {
    case SIGN_ESTIMATED: return "~ Estimated; --load on that run says how.";
    case SIGN_PARTIAL: return "* Partly counted; --load on that run says why.";
    case SIGN_IMPOSSIBLE: return "! Outside 0 to 100%: more misses than accesses were counted.";
    default: return NULL;
    }
}

size_t phrase_listed(const struct view *view, size_t count, size_t most) {
    return view->all_rows || count < most ? count : most;
}

static const struct run *tree_of(const struct process_labels *labels, enum side side) {
    return labels->findings->comparison->sides[side]->repeats->tree;
}

struct process_labels process_labels_create(const struct findings *findings,
                                            const struct view *view, enum charset charset) {
    struct process_labels labels = {.findings = findings, .charset = charset};
    size_t width = view->full_args ? LABEL_WHOLE : TEXT_COMMAND_WIDTH;
    for (enum side side = OLD; side < SIDES; side++)
        if (findings->changed.count || findings->unmatched[side].count)
            labels.of[side] = distinct_labels_of_run(tree_of(&labels, side), width, charset);
    return labels;
}

void process_labels_destroy(struct process_labels *labels) {
    for (enum side side = OLD; side < SIDES; side++)
        if (labels->of[side])
            distinct_labels_free(labels->of[side], tree_of(labels, side)->process_count);
}

char *process_labels_ancestors(const struct process_labels *labels, enum side side, size_t id) {
    struct process *const *processes = tree_of(labels, side)->processes;
    char *chain = xstrdup("");
    size_t above = processes[id]->parent;
    for (size_t named = 0; above != NO_PARENT && named <= ANCESTORS_NAMED; named++) {
        char *program = named < ANCESTORS_NAMED
                            ? label_program(processes[above]->args, labels->charset)
                            : xstrdup("...");
        char *longer = xasprintf("%s > %s", program, chain);
        free(program);
        free(chain);
        chain = longer;
        above = processes[above]->parent;
    }
    return chain;
}

const char *process_labels_former(const struct process_labels *labels,
                                  const struct finding *finding) {
    const char *old = labels->of[OLD][finding->ids[OLD]];
    return strcmp(old, labels->of[NEW][finding->ids[NEW]]) == 0 ? NULL : old;
}
