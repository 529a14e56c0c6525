/* A run's report as Markdown: the text report's rows as a table, folded as on a tall terminal, and
 * its functions, lines and data in code blocks. */
#include "report/formats.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/export/markdown_out.h"
#include "report/figures/profile.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/conclusion.h"
#include "report/rows/rows.h"
#include "report/table/cell.h"
#include "report/text/text_caches.h"
#include "report/text/text_findings.h"
#include "report/text/text_parts.h"

enum { MOST_LEVELS = 12, FOLDED_HEIGHT = 60 };
static const double significant_samples = 0.01;

struct printer {
    FILE *out;
    struct text_writer *notes; /* collects what stands under the tables */
    struct column *columns;
    struct rows *rows;
    char **labels; /* by row */
};

static bool is_shown(const struct column *column) {
    return column->importance != SHOW_IF_ROOMY;
}

static void put_table_head(const struct printer *printer) {
    fputs(printer->notes->view->by_program ? "\n| PROGRAM |" : "\n| COMMAND |", printer->out);
    for (const struct column *column = printer->columns; column->heading; column++) {
        if (!is_shown(column)) continue;
        text_writer_note_column(printer->notes, column);
        fputc(' ', printer->out);
        markdown_words(printer->out, column->heading, MARKDOWN_CELL);
        fputs(" |", printer->out);
    }
    fputs("\n|---|", printer->out);
    for (const struct column *column = printer->columns; column->heading; column++)
        if (is_shown(column)) fputs("--:|", printer->out);
    fputc('\n', printer->out);
}

static void put_figures(const struct printer *printer, const struct figures *figures) {
    fputs(" |", printer->out);
    for (const struct column *column = printer->columns; column->heading; column++) {
        if (!is_shown(column)) continue;
        struct cell cell = cell_of_column(printer->notes->summary, column, figures);
        printer->notes->signs |= cell.sign;
        char *text = xasprintf("%s%s%s", cell.text, *cell.error.text ? "±" : "", cell.error.text);
        markdown_figure(printer->out,
                        figures->is_total && column->kind == COLUMN_NUMBER ? "" : text);
        free(text);
    }
    fputc('\n', printer->out);
}

/* A cell drops the spaces at its start, so the tree is indented with an entity. */
static void put_row(const struct printer *printer, size_t index) {
    const struct row *row = &printer->rows->items[index];
    struct marks marks = marks_of_row(printer->notes->summary->repeats, row);
    struct figures figures = rows_figures(printer->rows, row);
    bool is_part = row->kind >= ROW_THREAD;
    fputs("| ", printer->out);
    for (size_t level = 1; level < row->depth + is_part && level < MOST_LEVELS; level++)
        fputs("&emsp;", printer->out);
    fputs(is_part ? "› " : row->depth ? "└ " : "", printer->out);
    markdown_code(printer->out, printer->labels[index], MARKDOWN_CELL);
    if (*marks.text) fprintf(printer->out, " **%s**", marks.text);
    printer->notes->flags |= marks.flags;
    put_figures(printer, &figures);
}

static void put_table(const struct printer *printer) {
    struct figures total = {.sums = printer->notes->summary->total, .is_total = true};
    put_table_head(printer);
    for (size_t i = 0; i < printer->rows->count; i++) {
        put_row(printer, i);
        total.processes += printer->rows->items[i].census.processes;
    }
    fputs("| **total**", printer->out);
    put_figures(printer, &total);
}

/* Returns the share of all sampled events that the processes with a block have. */
static double put_stacks(const struct printer *printer) {
    const struct row_figures *summary = printer->notes->summary;
    const struct view *view = printer->notes->view;
    double sampled = (double)profile_totals(summary->first).weight, listed = 0;
    for (size_t i = 0; i < printer->rows->count; i++) {
        if (printer->rows->items[i].kind != ROW_PROCESS) continue;
        const struct process *process =
            repeats_example(summary->repeats, printer->rows->items[i].id);
        double share = process->profile ? (double)profile_weight(process->profile) / sampled : 0;
        if (!process->profile || !(share >= significant_samples || view->all_rows || view->top))
            continue;
        listed += share;
        fputs("\n#### ", printer->out);
        markdown_code(printer->out, printer->labels[i], MARKDOWN_PARAGRAPH);
        fprintf(printer->out, "%s\n", text_pid(process).text);
        struct markdown_quote quote;
        markdown_quote_begin(&quote, summary, view);
        text_samples(&quote.writer, process, "");
        markdown_quote_as_block(&quote, printer->out);
    }
    return listed;
}

static void put_processes(FILE *out, struct text_writer *notes) {
    static const struct screen tall = {.width = 2 * TEXT_COMMAND_WIDTH, .height = FOLDED_HEIGHT};
    struct view view = *notes->view;
    view.regions = true;
    struct printer printer = {
        .out = out,
        .notes = notes,
        .columns = columns_choose(notes->summary,
                                  view.by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES, &view),
        .rows = rows_create(notes->summary, &view, &tall),
    };
    size_t *widths = xcalloc(printer.rows->count, sizeof *widths);
    for (size_t i = 0; i < printer.rows->count; i++) widths[i] = TEXT_COMMAND_WIDTH;
    printer.labels = row_labels(notes, printer.rows, widths);
    free(widths);

    markdown_paragraph(out, "", conclusion_of(notes->summary, &view, CHARSET_UTF8).text);
    markdown_paragraph(out, "", conclusion_caveat(notes->summary, &view));
    put_table(&printer);
    if (printer.rows->folded)
        fputs("\nSmall rows are summed as others; `--all-rows` shows them.\n", out);
    double listed = put_stacks(&printer);

    struct markdown_quote quote;
    markdown_quote_begin(&quote, notes->summary, &view);
    text_note_crashes(&quote.writer, NULL);
    markdown_quote_as_block(&quote, out);
    if (notes->summary->first->sampled_event) text_note_samples(notes, listed);

    distinct_labels_free(printer.labels, printer.rows->count);
    rows_destroy(printer.rows);
    free(printer.columns);
}

static void put_other_tables(FILE *out, struct text_writer *notes) {
    const struct row_figures *summary = notes->summary;
    struct markdown_quote quote;
    markdown_quote_begin(&quote, summary, notes->view);
    if (summary->repeats->tree->process_count && notes->view->critical_path)
        text_critical_path(&quote.writer);
    if (notes->view->working_set) text_caches(&quote.writer);
    if (summary->first->scope != SCOPE_TREE) text_cpus(&quote.writer);
    if (summary->repeats->count > 1) text_spread(&quote.writer);
    notes->signs |= quote.writer.signs;
    notes->flags |= quote.writer.flags;
    markdown_quote_as_block(&quote, out);
}

void markdown_write(FILE *out, struct run *const *runs, size_t count, const struct view *view) {
    struct row_figures *summary = row_figures_create(runs, count);
    struct markdown_quote quote;
    fputs("### ", out);
    markdown_title(out, summary, view);
    markdown_quote_begin(&quote, summary, view);
    text_method(&quote.writer);
    markdown_quote_as_paragraphs(&quote, out);
    if (view->subtree) fputs("\nEach row includes its descendants.\n", out);

    markdown_quote_begin(&quote, summary, view);
    if (summary->repeats->tree->process_count) put_processes(out, &quote.writer);
    put_other_tables(out, &quote.writer);
    if (!view->working_set) text_caches(&quote.writer);
    text_notes(&quote.writer);
    markdown_quote_as_paragraphs(&quote, out);
    row_figures_destroy(summary);
}
