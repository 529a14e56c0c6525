/* For a comment on a pull request: the verdict first, and then only what changed. */
#include <stdlib.h>

#include "base/memory.h"
#include "report/compare/findings.h"
#include "report/compare/phrases.h"
#include "report/export/markdown_out.h"
#include "report/labels/label.h"
#include "report/table/cell.h"
#include "report/text/text_parts.h"

enum { MOST_LISTED = 10, MOST_FIGURES = 3 };

struct printer {
    FILE *out;
    const struct findings *findings;
    const struct view *view;
    struct process_labels labels;
    unsigned signs; /* enum sign */
};

static void put_value(struct printer *printer, const struct change *change, enum side side) {
    struct cell cell = cell_of_metric(change->pair->metrics[side], change->values[side]);
    printer->signs |= cell.sign;
    markdown_figure(printer->out, cell.text);
}

/* The last three cells of a row. */
static void put_figures(struct printer *printer, const struct change *change) {
    const char *bold = change->verdict == VERDICT_CHANGED ? "**" : "";
    struct quantity amount = phrase_change(change);
    put_value(printer, change, OLD);
    put_value(printer, change, NEW);
    fprintf(printer->out, " %s%s%s%s%s%s |\n", bold, amount.text[0] == '<' ? "\\" : "", amount.text,
            bold, *phrase_remark(change) ? ", " : "", phrase_remark(change));
}

static void put_change(struct printer *printer, const struct change *change) {
    fputc(' ', printer->out);
    markdown_words(printer->out, change->pair->metrics[NEW]->key, MARKDOWN_CELL);
    fputs(" |", printer->out);
    put_figures(printer, change);
}

static void put_table_head(FILE *out, const char *first, const char *second) {
    fprintf(out, "\n| %s | %s | Old | New | Change |\n|---|---|--:|--:|--:|\n", first, second);
}

static void put_rest(FILE *out, size_t rest) {
    if (rest) fprintf(out, "\nAnd %zu more; `--all-rows` shows them.\n", rest);
}

static void put_headline(const struct printer *printer) {
    char *headline = phrase_headline(printer->findings);
    fputs("### papitree: ", printer->out);
    markdown_words(printer->out, headline ? headline : "comparison", MARKDOWN_PARAGRAPH);
    fputc('\n', printer->out);
    free(headline);
}

static void put_gates(FILE *out, const struct gates *gates) {
    for (size_t i = 0; i < gates->count; i++) {
        const struct gate *gate = &gates->items[i];
        bool undecided = gate->result == GATE_UNDECIDED;
        markdown_paragraph(out, undecided ? "**Error:** " : "", phrase_gate(gate));
        markdown_paragraph(out, "", phrase_gate_doubt(gate));
        if (undecided && gate->why.remedy[0])
            markdown_paragraph(out, "", xasprintf("(%s)", gate->why.remedy));
    }
}

static bool has_limit(const struct gates *gates, const struct pair *pair) {
    for (size_t i = 0; i < gates->count; i++) {
        const struct gate *gate = &gates->items[i];
        if (gate->result != GATE_UNDECIDED && !gate->region && gate->change.pair == pair)
            return true;
    }
    return false;
}

static void put_totals(struct printer *printer) {
    const struct findings *findings = printer->findings;
    char *steady = NULL;
    size_t rows = 0;
    for (size_t i = 0; i < findings->total_count; i++) {
        const struct change *change = &findings->totals[i];
        const struct metric *metric = change->pair->metrics[NEW];
        bool repeats_counts = metric->rate && metric->rate->kind == RATE_PER_THOUSAND;
        if (printer->view->all_rows || change->pair == findings->comparison->lead ||
            has_limit(findings->gates, change->pair) ||
            (change->verdict != VERDICT_NOISE && !repeats_counts)) {
            if (!rows++)
                fputs("\n| Total | Old | New | Change |\n|---|--:|--:|--:|\n", printer->out);
            fputc('|', printer->out);
            put_change(printer, change);
        } else if (!metric->rate) {
            words_add(&steady, ", ", metric->key);
        }
    }
    markdown_paragraph(printer->out, "No change beyond noise in ", steady);
}

/* The rows of a region or process, whose first cell is already written. The figure that they are
 * ranked by comes first, and one that is over its limit is never left out. */
static void put_rows(struct printer *printer, const struct finding *finding) {
    const struct metric *lead = printer->findings->ranked_by.metrics[NEW];
    size_t rows = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < finding->change_count; i++) {
            const struct change *change = &finding->changes[i];
            if ((change->pair->metrics[NEW] == lead) != (pass == 0)) continue;
            if (rows >= MOST_FIGURES && !change->over_limit && !printer->view->all_rows) continue;
            fputs(rows++ ? "| |" : " |", printer->out);
            put_change(printer, change);
        }
    }
    if (!rows) fputs(" | | | | |\n", printer->out);
}

static void put_regions(struct printer *printer) {
    const struct finding_list *regions = &printer->findings->regions;
    size_t listed = phrase_listed(printer->view, regions->count, MOST_LISTED);
    if (!listed) return;
    fputs("\n#### Regions\n", printer->out);
    put_table_head(printer->out, "Region", "Figure");
    for (const struct finding *region = regions->items; region < regions->items + listed;
         region++) {
        char *calls = phrase_calls(region);
        fputs("| ", printer->out);
        markdown_code(printer->out, region->regions[region->regions[NEW] ? NEW : OLD]->name,
                      MARKDOWN_CELL);
        fprintf(printer->out, ", %s", calls);
        free(calls);
        put_rows(printer, region);
    }
    put_rest(printer->out, regions->count - listed);
}

static void put_functions(struct printer *printer) {
    const struct function_changes *functions = &printer->findings->functions;
    size_t listed = phrase_listed(printer->view, functions->count, MOST_LISTED);
    markdown_paragraph(printer->out, listed ? "#### " : "", phrase_functions(functions));
    if (listed) put_table_head(printer->out, "Function", functions->counted ? "Figure" : "Program");
    for (size_t i = 0; i < listed; i++) {
        const struct function_change *function = &functions->items[i];
        char *name = function_change_name(function,
                                          printer->view->full_args ? SIZE_MAX : FUNCTION_NAME_LONG);
        fputs("| ", printer->out);
        markdown_code(printer->out, name, MARKDOWN_CELL);
        fputs(functions->counted ? " in " : " | ", printer->out);
        markdown_code(printer->out, function->program, MARKDOWN_CELL);
        fputs(" |", printer->out);
        (functions->counted ? put_change : put_figures)(printer, &function->change);
        free(name);
    }
    put_rest(printer->out, functions->count - listed);
}

static void put_process(const struct printer *printer, const struct finding *finding,
                        enum side side) {
    char *ancestors = process_labels_ancestors(&printer->labels, side, finding->ids[side]);
    char *name = xasprintf("%s%s", ancestors, printer->labels.of[side][finding->ids[side]]);
    fputs("| ", printer->out);
    markdown_code(printer->out, name, MARKDOWN_CELL);
    free(name);
    free(ancestors);
}

static void put_changed(struct printer *printer, const struct finding *finding) {
    const struct findings *findings = printer->findings;
    const char *former = process_labels_former(&printer->labels, finding);
    put_process(printer, finding, NEW);
    if (former) {
        fputs(", was ", printer->out);
        markdown_code(printer->out, former, MARKDOWN_CELL);
    }
    if (findings->comparison->by_order[finding->ids[NEW]])
        fputs(", matched only by order", printer->out);
    if (findings_ended_otherwise(findings, finding))
        fprintf(printer->out, ", **%s, then %s**",
                quantity_outcome(findings_process(findings, finding, OLD)->exit).text,
                quantity_outcome(findings_process(findings, finding, NEW)->exit).text);
    put_rows(printer, finding);
}

static void put_unmatched(struct printer *printer, enum side side) {
    const struct finding_list *list = &printer->findings->unmatched[side];
    size_t listed = phrase_listed(printer->view, list->count, MOST_LISTED);
    if (!listed) return;
    markdown_paragraph(printer->out, "#### ", phrase_unmatched(printer->findings, side));
    fprintf(printer->out, "\n| Process | %s |\n|---|--:|\n", side == NEW ? "New" : "Old");
    for (size_t i = 0; i < listed; i++) {
        put_process(printer, &list->items[i], side);
        fputs(" |", printer->out);
        put_value(printer, list->items[i].changes, side);
        fputc('\n', printer->out);
    }
    put_rest(printer->out, list->count - listed);
}

static void put_processes(struct printer *printer) {
    const struct findings *findings = printer->findings;
    if (findings_repeat_totals(findings))
        return markdown_paragraph(printer->out, "", phrase_changed(findings));
    size_t listed = phrase_listed(printer->view, findings->changed.count, MOST_LISTED);
    markdown_paragraph(printer->out, listed ? "#### " : "", phrase_changed(findings));
    if (listed) put_table_head(printer->out, "Process", "Figure");
    for (size_t i = 0; i < listed; i++) put_changed(printer, &findings->changed.items[i]);
    put_rest(printer->out, findings->changed.count - listed);
    markdown_paragraph(printer->out, "", phrase_by_order(findings));
    markdown_paragraph(printer->out, "", phrase_without_figures(findings));
    put_unmatched(printer, NEW);
    put_unmatched(printer, OLD);
}

static void put_side(const struct printer *printer, enum side side) {
    const struct row_figures *summary = printer->findings->comparison->sides[side];
    fputs(side == OLD ? "\nOld: " : "\nNew: ", printer->out);
    markdown_title(printer->out, summary, printer->view);
    if (side == OLD && !printer->findings->warnings.obstacle) return;
    struct markdown_quote quote;
    markdown_quote_begin(&quote, summary, printer->view);
    text_method(&quote.writer);
    markdown_quote_as_paragraphs(&quote, printer->out);
}

void compare_write_markdown(FILE *out, const struct findings *findings, const struct view *view) {
    struct printer printer = {out, findings, view,
                              .labels = process_labels_create(findings, view, CHARSET_UTF8)};
    put_headline(&printer);
    put_gates(out, findings->gates);
    for (size_t i = 0; i < findings->warnings.count; i++)
        markdown_paragraph(out, "**Warning:** ", xstrdup(findings->warnings.items[i]));
    put_side(&printer, OLD);
    put_side(&printer, NEW);
    put_totals(&printer);
    put_regions(&printer);
    put_functions(&printer);
    put_processes(&printer);
    for (unsigned sign = 1; sign <= printer.signs; sign <<= 1)
        if (phrase_sign(printer.signs & sign))
            markdown_paragraph(out, "", xstrdup(phrase_sign(sign)));
    process_labels_destroy(&printer.labels);
}
