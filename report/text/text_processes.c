/* The table of processes. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/labels/distinct_labels.h"
#include "report/runs/ranks.h"
#include "report/table/marks.h"
#include "report/table/rows.h"
#include "report/text/table.h"
#include "report/text/text_findings.h"
#include "report/text/text_parts.h"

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
    double sampled;  /* the events that the first run's samples stand for */
    double listed;   /* the share of those events whose functions stand under a row */
};

static bool is_part(const struct row *row) {
    return row->kind >= ROW_THREAD;
}

static const struct process *process_of(const struct printer *printer, const struct row *row) {
    return repeats_example(printer->writer->sheet->repeats, row->id);
}

/* The stems of a row's ancestors, followed by `end` at its own depth. */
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

/* Bracketed, with the gap before them. Returns the flags that they name. */
static unsigned write_marks(const struct printer *printer, const struct row *row, char *text) {
    struct marks marks = marks_of_row(printer->writer->sheet->repeats, row);
    *text = '\0';
    if (*marks.text) snprintf(text, MARKS_BYTES, "  [%s]", marks.text);
    return marks.flags;
}

static char *label_of(const struct printer *printer, const struct row *row, size_t width) {
    const struct text_writer *writer = printer->writer;
    const struct args *args = rows_args(printer->rows, row);
    char *label = NULL, *inner = NULL;
    switch (row->kind) {
    case ROW_PROCESS:
        if (!ranks_is_branch(process_of(printer, row))) return text_command(writer, args, width);
        return label_fit(args->count ? args->text : "", width, writer->charset);
    case ROW_PROGRAM:
        return label_fit(distinct_labels_program(writer->sheet->repeats->tree->processes[row->id]),
                         writer->view->full_args ? SIZE_MAX : width, writer->charset);
    case ROW_OTHERS:
        return xasprintf("%zu other%s", row->census.processes,
                         text_writer_plural(row->census.processes, "s"));
    case ROW_THREAD: return xstrdup(row->part ? "thread" : "main thread");
    case ROW_BEFORE_EXEC: return xstrdup("before exec");
    case ROW_EXEC:
        inner = text_command(writer, args, width - strlen("exec "));
        label = xasprintf("exec %s", inner);
        break;
    }
    free(inner);
    return label;
}

static void print_label(struct printer *printer, const struct row *row) {
    struct text_writer *writer = printer->writer;
    const struct strokes *stroke = &strokes[writer->charset];
    char prefix[PREFIX_BYTES], marks[MARKS_BYTES];
    if (is_part(row)) {
        draw(printer, row->depth, row->last ? "   " : stroke->stem, prefix);
        stpcpy(prefix + strlen(prefix), stroke->part);
    } else {
        printer->continues[row->depth] = !row->last;
        draw(printer, row->depth, row->last ? stroke->last_branch : stroke->branch, prefix);
    }
    writer->flags |= write_marks(printer, row, marks);

    size_t taken = table_width(printer->table) + label_width(prefix) + strlen(marks);
    char *label = label_of(printer, row, text_room(writer, taken, SHORTEST_LABEL));
    bool branch = row->kind == ROW_PROCESS && ranks_is_branch(process_of(printer, row));
    text_writer_put(writer, STYLE_FAINT, prefix);
    text_writer_put(writer,
                    branch                    ? STYLE_BOLD
                    : row->kind >= ROW_OTHERS ? STYLE_FAINT
                                              : STYLE_PLAIN,
                    label);
    text_writer_put(writer, row->census.failed ? STYLE_FAILURE : STYLE_WARNING, marks);
    fputc('\n', writer->out);
    free(label);
}

static void print_stacks(struct printer *printer, const struct process *process) {
    static const char indent[] = "          ";
    const struct text_writer *writer = printer->writer;
    if (process->crash_depth) profile_print_crash(writer->out, process, indent, writer->screen);
    if (!process->profile) return;
    double share = (double)profile_weight(process->profile) / printer->sampled;
    if (!(share >= significant_samples) && !writer->view->all_rows && !writer->view->top) return;
    profile_print(writer->out, process->profile, indent, writer->screen);
    printer->listed += share;
}

static struct figures total_figures(const struct printer *printer) {
    struct figures total = {.sums = printer->writer->sheet->total, .is_total = true};
    for (size_t i = 0; i < printer->rows->count; i++)
        total.processes += printer->rows->items[i].census.processes;
    return total;
}

/* Gives commands what they need to be told apart, and numbers the rest. */
static void lay_out(struct printer *printer) {
    size_t screen = printer->writer->screen->width, wanted = 0, deepest = 0,
           reserved = USEFUL_LABEL;
    struct figures total = total_figures(printer);
    table_measure(printer->table, &total);
    for (const struct row *row = printer->rows->items;
         row < printer->rows->items + printer->rows->count; row++) {
        struct figures figures = rows_figures(printer->rows, row);
        table_measure(printer->table, &figures);
        if (row->depth > deepest) deepest = row->depth;
        if (!screen) continue;
        char marks[MARKS_BYTES], *label = label_of(printer, row, WANTED_WIDTH);
        write_marks(printer, row, marks);
        size_t needed = LEVEL_WIDTH * row->depth + label_width(label),
               useful = LEVEL_WIDTH * row->depth + USEFUL_LABEL;
        if (needed > WANTED_WIDTH) needed = WANTED_WIDTH;
        if (*marks) needed = (needed < useful ? needed : useful) + strlen(marks);
        if (needed > wanted) wanted = needed;
        if (SHORTEST_LABEL + strlen(marks) > reserved) reserved = SHORTEST_LABEL + strlen(marks);
        free(label);
    }
    if (wanted > screen * 9 / 20) wanted = screen * 9 / 20;
    table_fit(printer->table, wanted > SHORTEST_LABEL ? wanted : SHORTEST_LABEL);

    size_t levels =
        text_room(printer->writer, table_width(printer->table) + reserved, 0) / LEVEL_WIDTH;
    printer->levels = MAX(FEWEST_LEVELS, MIN(levels, MOST_LEVELS));
    printer->continues = xcalloc(deepest + 1, sizeof *printer->continues);
}

static void print_table(struct printer *printer) {
    const struct text_writer *writer = printer->writer;
    fputc('\n', writer->out);
    table_print_heading(printer->table, writer->view->by_program ? "PROGRAM" : "COMMAND");
    for (size_t i = 0; i < printer->rows->count && !ferror(writer->out); i++) {
        const struct row *row = &printer->rows->items[i];
        struct figures figures = rows_figures(printer->rows, row);
        table_print_start(printer->table, &figures);
        print_label(printer, row);
        if (row->kind != ROW_PROCESS) continue;
        printer->shown[row->id] = true;
        print_stacks(printer, process_of(printer, row));
    }
    struct figures total = total_figures(printer);
    if (!writer->view->by_program) return table_print_line(printer->table, &total);
    table_print_start(printer->table, &total);
    text_writer_line(writer, STYLE_BOLD, "total");
}

void text_processes(struct text_writer *writer) {
    const struct run *first = writer->sheet->first;
    struct printer printer = {
        .writer = writer,
        .rows = rows_create(writer->sheet, writer->view, writer->screen),
        .table =
            table_create(writer, writer->view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES),
        .shown = xcalloc(writer->sheet->repeats->tree->process_count, sizeof *printer.shown),
        .sampled = (double)profile_totals(first).weight,
    };
    lay_out(&printer);
    print_table(&printer);

    text_note_conclusion(writer);
    text_note_crashes(writer, printer.shown);
    text_note_samples(writer, printer.listed);
    if (printer.rows->folded)
        text_writer_note(writer, STYLE_PLAIN,
                         "Small rows are summed as \"others\"; --all-rows shows them.");
    table_note_hidden(printer.table);

    free(printer.shown);
    free(printer.continues);
    table_destroy(printer.table);
    rows_destroy(printer.rows);
}
