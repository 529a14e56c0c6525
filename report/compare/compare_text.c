#include "report/compare/compare_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/compare/compare_parts.h"
#include "report/table/cell.h"
#include "report/text/text_parts.h"

enum { NUMBER_WIDTH = 9, CHANGE_WIDTH = 11 };

static struct quantity describe_growth(const struct change *change) {
    double growth = compare_growth(change);
    if (growth == 0) return (struct quantity){"same"};
    if (isinf(growth)) return (struct quantity){"from 0"};
    if (fabs(growth) < 0.00005) return (struct quantity){"<0.01%"};
    if (growth >= 1) return quantity_times(1 + growth);
    struct quantity percent;
    snprintf(percent.text, sizeof percent.text, "%+.*f%%", fabs(growth) < 0.01 ? 2 : 1,
             100 * growth);
    return percent;
}

/* A percentage changes by points. */
static struct quantity describe(const struct pair *pair, const struct change *change) {
    const struct rate *rate = pair->metrics[NEW]->rate;
    double difference = change->values[NEW].number - change->values[OLD].number;
    if (change->verdict == VERDICT_UNKNOWN) return (struct quantity){"unknown"};
    if (!rate || difference == 0 || (rate->kind != RATE_HIT && rate->kind != RATE_MISS))
        return describe_growth(change);
    if (fabs(difference) < 0.00005) return (struct quantity){"<0.01 pt"};
    struct quantity points;
    snprintf(points.text, sizeof points.text, "%+.2f pt", 100 * difference);
    return points;
}

static enum style style_of(const struct pair *pair, const struct change *change) {
    if (change->verdict != VERDICT_CHANGED) return STYLE_FAINT;
    const struct rate *rate = pair->metrics[NEW]->rate;
    bool more_is_better = rate && (rate->kind == RATE_HIT || rate->kind == RATE_RATIO);
    bool grew = change->values[NEW].number > change->values[OLD].number;
    return grew == more_is_better ? STYLE_BOLD : STYLE_FAILURE;
}

static void put_right(const struct text_writer *writer, enum style style, const char *text,
                      size_t width) {
    text_writer_pad(writer, strlen(text) < width ? width - strlen(text) : 1);
    text_writer_put(writer, style, text);
}

void compare_put_value(struct text_writer *writer, const struct metric *metric,
                       struct value value) {
    struct cell cell = cell_of_metric(metric, value);
    writer->signs |= cell.sign;
    put_right(writer, cell.style, cell.text, NUMBER_WIDTH);
}

void compare_put_change(struct compare_printer *printer, const struct pair *pair,
                        const struct change *change) {
    struct text_writer *writer = &printer->writer;
    char *name = label_escape(pair->metrics[NEW]->key, writer->charset);
    fprintf(writer->out, "%*s%s", COMPARE_INDENT, "", name);
    text_writer_pad(writer, printer->name_width - COMPARE_INDENT - label_width(name));
    free(name);
    for (enum side side = OLD; side < SIDES; side++)
        compare_put_value(writer, pair->metrics[side], change->values[side]);
    put_right(writer, style_of(pair, change), describe(pair, change).text, CHANGE_WIDTH);
    if (change->verdict == VERDICT_NOISE && compare_growth(change) != 0)
        text_writer_put(writer, STYLE_FAINT, "  within noise");
    fputc('\n', writer->out);
}

static void put_totals(struct compare_printer *printer) {
    const struct comparison *comparison = printer->comparison;
    const struct text_writer *writer = &printer->writer;
    fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, "TOTAL");
    put_right(writer, STYLE_BOLD, "OLD", printer->name_width - strlen("TOTAL") + NUMBER_WIDTH);
    put_right(writer, STYLE_BOLD, "NEW", NUMBER_WIDTH);
    put_right(writer, STYLE_BOLD, "CHANGE", CHANGE_WIDTH);
    fputc('\n', writer->out);
    for (size_t i = 0; i < comparison->pair_count; i++) {
        const struct pair *pair = &comparison->pairs[i];
        struct change change = compare_change(comparison, pair, comparison->totals);
        if (change.verdict != VERDICT_ABSENT) compare_put_change(printer, pair, &change);
    }
}

static void put_heading(const struct compare_printer *printer, enum side side) {
    struct run *const runs[] = {(struct run *)printer->comparison->runs[side]};
    struct text_writer writer = printer->writer;
    struct row_figures *sheet = row_figures_create(runs, 1);
    writer.sheet = sheet;
    text_title(&writer, side == OLD ? "Old: " : "New: ");
    if (side == NEW || printer->comparison->obstacle) text_method(&writer);
    row_figures_destroy(sheet);
}

static void put_signs(struct text_writer *writer) {
    static const struct {
        enum sign sign;
        const char *meaning;
    } meanings[] = {
        {SIGN_ESTIMATED, "~ Estimated: events took turns on the counters."},
        {SIGN_PARTIAL, "* Partly counted; --load on that run says why."},
        {SIGN_IMPOSSIBLE, "! Outside 0 to 100%: more misses than accesses were counted."},
    };
    for (size_t i = 0; i < LENGTH(meanings); i++)
        if (writer->signs & meanings[i].sign)
            text_writer_note(writer, STYLE_PLAIN, "%s", meanings[i].meaning);
}

char *compare_gate_line(const struct gate *gate) {
    if (gate->result == GATE_UNDECIDED)
        return xasprintf("cannot apply the limit on %s: %s", gate->name, gate->why.cause);
    const struct change *change = &gate->change;
    const struct metric *const *metrics = gate->pair->metrics;
    return xasprintf(
        "%s: %s went from %s to %s (%s), %s the limit of %g%%%s",
        gate->result == GATE_TRIPPED ? "FAILED" : "Passed", metrics[NEW]->key,
        cell_of_metric(metrics[OLD], change->values[OLD]).text,
        cell_of_metric(metrics[NEW], change->values[NEW]).text, describe_growth(change).text,
        gate->result == GATE_TRIPPED ? "over" : "within", gate->limit_percent,
        change->values[NEW].state == COUNT_PARTIAL ? ", in the processes that were simulated" : "");
}

static void put_gates(struct text_writer *writer, const struct gates *gates) {
    writer->in_paragraph = false;
    for (size_t i = 0; i < gates->count; i++) {
        const struct gate *gate = &gates->items[i];
        if (gate->result == GATE_UNDECIDED) continue;
        char *line = compare_gate_line(gate);
        text_writer_note(writer, gate->result == GATE_TRIPPED ? STYLE_FAILURE : STYLE_PLAIN, "%s",
                         line);
        free(line);
    }
}

void compare_write(FILE *out, const struct comparison *comparison, const struct gates *gates,
                   const struct view *view, const struct screen *screen) {
    struct compare_printer printer = {
        .comparison = comparison,
        .writer = text_writer_begin(out, NULL, view, screen),
        .tallies = {tally_create(comparison->metrics[OLD]), tally_create(comparison->metrics[NEW])},
        .name_width = strlen("TOTAL"),
    };
    for (size_t i = 0; i < comparison->pair_count; i++) {
        char *name = label_escape(comparison->pairs[i].metrics[NEW]->key, printer.writer.charset);
        if (COMPARE_INDENT + label_width(name) > printer.name_width)
            printer.name_width = COMPARE_INDENT + label_width(name);
        free(name);
    }
    put_heading(&printer, OLD);
    put_heading(&printer, NEW);
    for (size_t i = 0; i < comparison->warning_count; i++)
        text_writer_line(&printer.writer, STYLE_WARNING, "Warning: %s", comparison->warnings[i]);
    if (comparison->pair_count) put_totals(&printer);
    compare_put_processes(&printer);
    put_signs(&printer.writer);
    put_gates(&printer.writer, gates);
    free(printer.tallies[OLD]);
    free(printer.tallies[NEW]);
}
