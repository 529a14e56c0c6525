#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/compare/findings.h"
#include "report/compare/phrases.h"
#include "report/labels/label.h"
#include "report/table/cell.h"
#include "report/text/text_parts.h"

enum { INDENT = 2, NUMBER_WIDTH = 9, CHANGE_WIDTH = 11, MOST_LISTED = 20, MOST_FUNCTIONS = 10 };

struct printer {
    const struct findings *findings;
    struct text_writer writer;
    struct process_labels labels;
    size_t name_width; /* of the first column, with its indent */
};

static enum style style_of(const struct change *change) {
    if (change->verdict != VERDICT_CHANGED) return STYLE_FAINT;
    bool grew = change_difference(change) > 0;
    return grew == change_more_is_better(change->pair) ? STYLE_BOLD : STYLE_FAILURE;
}

/* Frees the line, which may be NULL. */
static void put_line(const struct text_writer *writer, enum style style, char *line) {
    if (line) text_writer_line(writer, style, "%s", line);
    free(line);
}

static void put_right(const struct text_writer *writer, enum style style, const char *text,
                      size_t width) {
    text_writer_pad(writer, strlen(text) < width ? width - strlen(text) : 1);
    text_writer_put(writer, style, text);
}

static void put_value(struct text_writer *writer, const struct change *change, enum side side) {
    struct cell cell = cell_of_metric(change->pair->metrics[side], change->values[side]);
    writer->signs |= cell.sign;
    put_right(writer, cell.style, cell.text, NUMBER_WIDTH);
}

static void put_figures(struct text_writer *writer, const struct change *change) {
    put_value(writer, change, OLD);
    put_value(writer, change, NEW);
    put_right(writer, style_of(change), phrase_change(change).text, CHANGE_WIDTH);
}

static void put_figure_headings(const struct text_writer *writer) {
    put_right(writer, STYLE_BOLD, "OLD", NUMBER_WIDTH);
    put_right(writer, STYLE_BOLD, "NEW", NUMBER_WIDTH);
    put_right(writer, STYLE_BOLD, "CHANGE", CHANGE_WIDTH);
}

static void put_changes(struct printer *printer, const struct change *changes, size_t count) {
    struct text_writer *writer = &printer->writer;
    for (const struct change *change = changes; change < changes + count; change++) {
        char *name = label_escape(change->pair->metrics[NEW]->key, writer->charset);
        size_t taken = INDENT + label_width(name);
        fprintf(writer->out, "%*s%s", INDENT, "", name);
        text_writer_pad(writer, taken < printer->name_width ? printer->name_width - taken : 0);
        free(name);
        put_figures(writer, change);
        if (*phrase_remark(change)) text_writer_pad(writer, INDENT);
        text_writer_put(writer, style_of(change), phrase_remark(change));
        fputc('\n', writer->out);
    }
}

static void put_heading(const struct printer *printer, enum side side) {
    const struct findings *findings = printer->findings;
    struct text_writer writer = printer->writer;
    writer.summary = findings->comparison->sides[side];
    text_title(&writer, side == OLD ? "Old: " : "New: ");
    if (side == NEW || findings->warnings.obstacle) text_method(&writer);
}

static void put_totals(struct printer *printer) {
    const struct text_writer *writer = &printer->writer;
    if (!printer->findings->total_count) return;
    fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, "TOTAL");
    text_writer_pad(writer, printer->name_width - strlen("TOTAL"));
    put_figure_headings(writer);
    fputc('\n', writer->out);
    put_changes(printer, printer->findings->totals, printer->findings->total_count);
}

static void put_rest(const struct text_writer *writer, size_t rest) {
    if (rest) text_writer_line(writer, STYLE_PLAIN, "And %zu more; --all-rows shows them.", rest);
}

static void put_list(struct printer *printer, const struct finding_list *list, enum side side,
                     void (*put)(struct printer *, const struct finding *, enum side)) {
    size_t listed = phrase_listed(printer->writer.view, list->count, MOST_LISTED);
    for (size_t i = 0; i < listed; i++) put(printer, &list->items[i], side);
    put_rest(&printer->writer, list->count - listed);
}

static void put_region(struct printer *printer, const struct finding *region, enum side side) {
    char *calls = phrase_calls(region);
    fputc('\n', printer->writer.out);
    text_writer_line(&printer->writer, STYLE_BOLD, "Region %s: %s",
                     region->regions[region->regions[side] ? side : !side]->name, calls);
    free(calls);
    put_changes(printer, region->changes, region->change_count);
}

/* Counted functions differ in their events, which stand in a column of this width; else it is 0. */
static size_t event_width(const struct function_changes *functions, size_t listed) {
    size_t width = 0;
    for (size_t i = 0; functions->counted && i < listed; i++)
        width = MAX(width, INDENT + strlen(functions->items[i].change.pair->metrics[NEW]->role));
    return width;
}

static void put_function(struct text_writer *writer, const struct function_change *function,
                         size_t width) {
    size_t room = text_room(writer, width + 2 * NUMBER_WIDTH + CHANGE_WIDTH + INDENT, NUMBER_WIDTH);
    bool whole = writer->view->full_args;
    char *name = function_change_name(function, whole ? SIZE_MAX : room / 2);
    char *both = xasprintf("%s in %s", name, function->program);
    char *label = label_fit(both, whole ? SIZE_MAX : room, writer->charset);
    if (width) {
        char *event = label_escape(function->change.pair->metrics[NEW]->role, writer->charset);
        fprintf(writer->out, "%*s%-*s", INDENT, "", (int)width - INDENT, event);
        free(event);
    }
    put_figures(writer, &function->change);
    fprintf(writer->out, "%*s%s\n", INDENT, "", label);
    free(label);
    free(both);
    free(name);
}

static void put_functions(struct text_writer *writer, const struct function_changes *functions) {
    char *heading = phrase_functions(functions);
    if (heading) fputc('\n', writer->out);
    put_line(writer, functions->pair ? STYLE_BOLD : STYLE_PLAIN, heading);
    if (!functions->count) return;
    size_t listed = phrase_listed(writer->view, functions->count, MOST_FUNCTIONS);
    size_t width = event_width(functions, listed);
    text_writer_pad(writer, width);
    put_figure_headings(writer);
    text_writer_put(writer, STYLE_BOLD, "  FUNCTION");
    fputc('\n', writer->out);
    for (size_t i = 0; i < listed; i++) put_function(writer, &functions->items[i], width);
    put_rest(writer, functions->count - listed);
}

/* "make > cc > cc1 gun.c (4120)" */
static void put_process(const struct printer *printer, const struct finding *finding,
                        enum side side) {
    const struct text_writer *writer = &printer->writer;
    char *ancestors = process_labels_ancestors(&printer->labels, side, finding->ids[side]);
    text_writer_put(writer, STYLE_FAINT, ancestors);
    text_writer_put(writer, STYLE_BOLD, printer->labels.of[side][finding->ids[side]]);
    fprintf(writer->out, "%s\n", text_pid(findings_process(printer->findings, finding, side)).text);
    free(ancestors);
}

static void put_changed(struct printer *printer, const struct finding *finding, enum side side) {
    const struct findings *findings = printer->findings;
    FILE *out = printer->writer.out;
    const char *former = process_labels_former(&printer->labels, finding);
    fputc('\n', out);
    put_process(printer, finding, side);
    if (former) fprintf(out, "%*swas: %s\n", INDENT, "", former);
    if (findings->comparison->by_order[finding->ids[NEW]])
        text_writer_put(&printer->writer, STYLE_WARNING, "  matched only by order\n");
    if (findings_ended_otherwise(findings, finding))
        fprintf(out, "%*s%s, then %s\n", INDENT, "",
                quantity_outcome(findings_process(findings, finding, OLD)->exit).text,
                quantity_outcome(findings_process(findings, finding, NEW)->exit).text);
    put_changes(printer, finding->changes, finding->change_count);
}

static void put_unmatched(struct printer *printer, const struct finding *finding, enum side side) {
    put_value(&printer->writer, finding->changes, side);
    text_writer_pad(&printer->writer, INDENT);
    put_process(printer, finding, side);
}

static void put_processes(struct printer *printer) {
    const struct findings *findings = printer->findings;
    const struct text_writer *writer = &printer->writer;
    if (findings->compared || findings->without_figures) fputc('\n', writer->out);
    put_line(writer, STYLE_PLAIN, phrase_by_order(findings));
    put_line(writer, STYLE_PLAIN, phrase_without_figures(findings));
    put_line(writer, STYLE_BOLD, phrase_changed(findings));
    if (findings_repeat_totals(findings)) return;
    put_list(printer, &findings->changed, NEW, put_changed);
    for (enum side side = SIDES; side-- > OLD;) {
        if (!findings->unmatched[side].count) continue;
        fputc('\n', writer->out);
        put_line(writer, STYLE_BOLD, phrase_unmatched(findings, side));
        put_list(printer, &findings->unmatched[side], side, put_unmatched);
    }
}

/* A limit that can't be applied is an error, and so goes to stderr. */
static void put_notes(struct text_writer *writer, const struct gates *gates) {
    for (unsigned sign = 1; sign <= writer->signs; sign <<= 1)
        if (phrase_sign(writer->signs & sign))
            text_writer_note(writer, STYLE_PLAIN, "%s", phrase_sign(sign));
    writer->in_paragraph = false;
    for (size_t i = 0; i < gates->count; i++) {
        const struct gate *gate = &gates->items[i];
        if (gate->result == GATE_UNDECIDED) continue;
        char *line = phrase_gate(gate);
        text_writer_note(writer, gate->result == GATE_TRIPPED ? STYLE_FAILURE : STYLE_PLAIN, "%s",
                         line);
        free(line);
        put_line(writer, STYLE_PLAIN, phrase_gate_doubt(gate));
    }
}

static size_t widest_name(const struct comparison *comparison, enum charset charset) {
    size_t widest = strlen("TOTAL");
    for (size_t i = 0; i < comparison->pair_count; i++) {
        char *name = label_escape(comparison->pairs[i].metrics[NEW]->key, charset);
        if (INDENT + label_width(name) > widest) widest = INDENT + label_width(name);
        free(name);
    }
    return widest;
}

void compare_write_text(FILE *out, const struct findings *findings, const struct view *view,
                        const struct screen *screen) {
    struct printer printer = {findings, .writer = text_writer_begin(out, NULL, view, screen)};
    printer.labels = process_labels_create(findings, view, printer.writer.charset);
    printer.name_width = widest_name(findings->comparison, printer.writer.charset);
    put_heading(&printer, OLD);
    put_heading(&printer, NEW);
    for (size_t i = 0; i < findings->warnings.count; i++)
        text_writer_line(&printer.writer, STYLE_WARNING, "Warning: %s",
                         findings->warnings.items[i]);
    put_totals(&printer);
    put_list(&printer, &findings->regions, NEW, put_region);
    put_functions(&printer.writer, &findings->functions);
    put_processes(&printer);
    put_notes(&printer.writer, findings->gates);
    process_labels_destroy(&printer.labels);
}
