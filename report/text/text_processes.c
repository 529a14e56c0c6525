/* The table of processes. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/figures/function_list.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/rows.h"
#include "report/runs/ranks.h"
#include "report/text/table.h"
#include "report/text/text_findings.h"
#include "report/text/text_parts.h"
#include "report/text/text_stacks.h"

enum {
    LEVEL_WIDTH = 3,
    MOST_LEVELS = 16, /* that are drawn; a deeper row gives its depth as a number */
    FEWEST_LEVELS = 3,
    USEFUL_LABEL = 14,
    SHORTEST_LABEL = 8,
    WANTED_WIDTH = 28, /* the most that commands can claim from columns of numbers */
    PREFIX_BYTES = 32 + MOST_LEVELS * sizeof "├─ ",
    MARKS_BYTES = sizeof(struct marks) + sizeof "  []",
};
static const double significant_samples = 0.01;

static const struct strokes {
    const char *branch, *last_branch, *stem, *part;
} strokes[] = {
    [CHARSET_ASCII] = {"|- ", "`- ", "|  ", "> "},
    [CHARSET_UTF8] = {"├─ ", "└─ ", "│  ", "› "},
};

struct printer {
    struct text_writer *writer;
    struct rows *rows;
    struct table *table;
    size_t levels;   /* that there is room to draw */
    bool *continues; /* by depth: a later sibling is still to come */
    bool *shown;     /* by id */
    bool counted;    /* the first run's functions are counted, and not only sampled */
    double whole;    /* the events that those have */
    double listed;   /* the share of those events whose functions stand under a row */
};

static bool is_part(const struct row *row) {
    return row->kind >= ROW_THREAD;
}

static const struct process *process_of(const struct printer *printer, const struct row *row) {
    return repeats_example(printer->writer->summary->repeats, row->id);
}

/* Writes the tree's vertical lines for a row's ancestors, then `end` at the row's own depth. */
static void draw(const struct printer *printer, size_t depth, const char *end, char *prefix) {
    size_t level = 1;
    *prefix = '\0';
    if (depth > printer->levels) {
        level = depth - printer->levels + FEWEST_LEVELS;
        prefix += sprintf(prefix, "%5zu ", depth);
    }
    for (; level < depth; level++)
        prefix = stpcpy(prefix,
                        printer->continues[level] ? strokes[printer->writer->charset].stem : "   ");
    if (depth) stpcpy(prefix, end);
}

/* Writes a row's marks, as in "  [exit 1]". Returns the process flags that they name. */
static unsigned write_marks(const struct printer *printer, const struct row *row, char *text) {
    struct marks marks = marks_of_row(printer->writer->summary->repeats, row);
    *text = '\0';
    if (*marks.text) snprintf(text, MARKS_BYTES, "  [%s]", marks.text);
    return marks.flags;
}

/* What stands before a row's label. Rows must come in their order. */
static void write_prefix(const struct printer *printer, const struct row *row, char *prefix) {
    const struct strokes *stroke = &strokes[printer->writer->charset];
    if (is_part(row)) {
        draw(printer, row->depth, row->last ? "   " : stroke->stem, prefix);
        stpcpy(prefix + strlen(prefix), stroke->part);
    } else {
        printer->continues[row->depth] = !row->last;
        draw(printer, row->depth, row->last ? stroke->last_branch : stroke->branch, prefix);
    }
}

static char **fit_labels(const struct printer *printer) {
    const struct rows *rows = printer->rows;
    size_t *widths = xcalloc(rows->count, sizeof *widths);
    for (size_t i = 0; i < rows->count; i++) {
        char prefix[PREFIX_BYTES], marks[MARKS_BYTES];
        write_prefix(printer, &rows->items[i], prefix);
        write_marks(printer, &rows->items[i], marks);
        size_t taken = table_width(printer->table) + label_width(prefix) + strlen(marks);
        widths[i] = text_room(printer->writer, taken, SHORTEST_LABEL);
    }
    char **labels = row_labels(printer->writer, rows, widths);
    free(widths);
    return labels;
}

static void print_label(struct printer *printer, const struct row *row, const char *label) {
    struct text_writer *writer = printer->writer;
    char prefix[PREFIX_BYTES], marks[MARKS_BYTES];
    write_prefix(printer, row, prefix);
    writer->flags |= write_marks(printer, row, marks);
    enum style style =
        row->kind >= ROW_OTHERS && row->kind != ROW_REGION ? STYLE_FAINT : STYLE_PLAIN;
    if (row->kind == ROW_PROCESS && ranks_is_branch(process_of(printer, row))) style = STYLE_BOLD;
    text_writer_put(writer, STYLE_FAINT, prefix);
    text_writer_put(writer, style, label);
    text_writer_put(writer, row->census.failed ? STYLE_FAILURE : STYLE_WARNING, marks);
    fputc('\n', writer->out);
}

static void print_stacks(struct printer *printer, const struct process *process) {
    static const char indent[] = "          ";
    struct text_writer *writer = printer->writer;
    if (process->crash_depth) text_crash(writer->out, process, indent, writer->screen);
    bool has_functions = process->profile || process->function_count;
    uint64_t weight = function_list_weight(writer->summary->first,
                                           (struct process_set){&process, 1}, printer->counted);
    double share = weight ? (double)weight / printer->whole : 0;
    bool worth_lines = share >= significant_samples || writer->view->all_rows || writer->view->top;
    if (has_functions && !worth_lines) return;
    text_samples(writer, process, indent);
    printer->listed += share;
}

static struct figures total_figures(const struct printer *printer) {
    struct figures total = {.sums = printer->writer->summary->total, .is_total = true};
    for (size_t i = 0; i < printer->rows->count; i++)
        total.processes += printer->rows->items[i].census.processes;
    return total;
}

/* The columns to reserve for commands and their marks, up to 45% of the screen. */
static size_t wanted_width(const struct printer *printer) {
    const struct rows *rows = printer->rows;
    size_t *widths = xcalloc(rows->count, sizeof *widths), wanted = 0;
    for (size_t i = 0; i < rows->count; i++) widths[i] = WANTED_WIDTH;
    char **labels = row_labels(printer->writer, rows, widths);
    for (size_t i = 0; i < rows->count; i++) {
        char marks[MARKS_BYTES];
        write_marks(printer, &rows->items[i], marks);
        size_t indent = LEVEL_WIDTH * rows->items[i].depth;
        size_t needed = MIN(indent + label_width(labels[i]), WANTED_WIDTH);
        if (*marks) needed = MIN(needed, indent + USEFUL_LABEL) + strlen(marks);
        wanted = MAX(wanted, needed);
    }
    distinct_labels_free(labels, rows->count);
    free(widths);
    return MAX(MIN(wanted, printer->writer->screen->width * 9 / 20), SHORTEST_LABEL);
}

/* Shares the screen's width between the numbers, the tree's branches and the commands. */
static void lay_out(struct printer *printer) {
    size_t deepest = 0, reserved = USEFUL_LABEL;
    bool on_terminal = printer->writer->screen->width;
    struct figures total = total_figures(printer);
    table_measure(printer->table, &total);
    for (size_t i = 0; i < printer->rows->count; i++) {
        const struct row *row = &printer->rows->items[i];
        struct figures figures = rows_figures(printer->rows, row);
        table_measure(printer->table, &figures);
        deepest = MAX(deepest, row->depth);
        if (!on_terminal) continue;
        char marks[MARKS_BYTES];
        write_marks(printer, row, marks);
        reserved = MAX(reserved, SHORTEST_LABEL + strlen(marks));
    }
    if (on_terminal) table_fit(printer->table, wanted_width(printer));

    size_t levels =
        text_room(printer->writer, table_width(printer->table) + reserved, 0) / LEVEL_WIDTH;
    printer->levels = MAX(FEWEST_LEVELS, MIN(levels, MOST_LEVELS));
    printer->continues = xcalloc(deepest + 1, sizeof *printer->continues);
}

static void print_table(struct printer *printer) {
    const struct text_writer *writer = printer->writer;
    const struct rows *rows = printer->rows;
    char **labels = fit_labels(printer);
    fputc('\n', writer->out);
    table_print_heading(printer->table, writer->view->by_program ? "PROGRAM" : "COMMAND");
    for (size_t i = 0; i < rows->count && !ferror(writer->out); i++) {
        const struct row *row = &rows->items[i];
        struct figures figures = rows_figures(rows, row);
        table_print_start(printer->table, &figures);
        print_label(printer, row, labels[i]);
        if (row->kind != ROW_PROCESS) continue;
        printer->shown[row->id] = true;
        print_stacks(printer, process_of(printer, row));
    }
    distinct_labels_free(labels, rows->count);
    struct figures total = total_figures(printer);
    if (!writer->view->by_program) return table_print_line(printer->table, &total);
    table_print_start(printer->table, &total);
    text_writer_line(writer, STYLE_BOLD, "total");
}

void text_processes(struct text_writer *writer) {
    const struct run *first = writer->summary->first;
    struct view view = *writer->view;
    view.regions = true;
    struct printer printer = {
        .writer = writer,
        .rows = rows_create(writer->summary, &view, writer->screen),
        .table = table_create(writer, view.by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES),
        .shown = xcalloc(writer->summary->repeats->tree->process_count, sizeof *printer.shown),
        .counted = function_list_is_counted(first, process_set_of_run(first), COST_OWN),
    };
    printer.whole = (double)function_list_weight(first, process_set_of_run(first), printer.counted);
    lay_out(&printer);
    print_table(&printer);

    text_note_conclusion(writer);
    text_note_crashes(writer, printer.shown);
    text_note_samples(writer, printer.listed);
    if (printer.rows->folded)
        text_writer_note(
            writer, STYLE_PLAIN,
            "Small rows are summed as \"others\": see --by-program, --top N or --all-rows.");
    table_note_hidden(printer.table);

    free(printer.shown);
    free(printer.continues);
    table_destroy(printer.table);
    rows_destroy(printer.rows);
}
