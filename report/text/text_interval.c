/* One interval's lines. They depend on no later interval, so that a saved run gives the same as
 * the live one did. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/formats.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/rows.h"
#include "report/runs/run.h"
#include "report/text/table.h"
#include "report/text/text_parts.h"

enum { TIME_WIDTH = 10, LINES_PER_HEADING = 20, WANTED_WIDTH = 20, SHORTEST_LABEL = 8 };

struct printer {
    struct text_writer *writer;
    struct table *table;
    char time[32];
};

/* The CPU time of an interval in which no process was active: 0 if the last one that was had its
 * CPU time recorded. The first release recorded none. */
static struct count idle_cpu_time(const struct run *run, size_t index) {
    while (index > 0 && !run->intervals[index].process_count) index--;
    const struct interval *busy = &run->intervals[index];
    bool recorded = busy->process_count && busy->processes[0].cpu_ns != NOT_MEASURED;
    return (struct count){.state = recorded ? COUNT_EXACT : COUNT_NOT_COUNTED};
}

/* With --depth, a slice includes ancestors that did nothing in the interval. They get no line. */
static bool is_idle(const struct row_figures *summary, const struct count *sums) {
    bool counted = summary->metrics->event_count && sums[0].state != COUNT_EMPTY;
    return !counted && sums[summary->metrics->cpu->slot].value == 0;
}

static void print_processes(const struct printer *printer) {
    const struct text_writer *writer = printer->writer;
    struct rows *rows = rows_create(writer->summary, writer->view, &(struct screen){0});
    size_t *widths = xcalloc(rows->count, sizeof *widths);
    size_t taken = TIME_WIDTH + TABLE_GAP + table_width(printer->table);
    for (size_t i = 0; i < rows->count; i++) {
        size_t marks = strlen(marks_of_row(writer->summary->repeats, &rows->items[i]).text);
        widths[i] = marks ? text_room(writer, taken + marks + strlen("  []"), SHORTEST_LABEL)
                          : text_room(writer, taken, WANTED_WIDTH);
    }
    char **labels = row_labels(writer, rows, widths);
    for (size_t i = 0; i < rows->count; i++) {
        struct figures figures = rows_figures(rows, &rows->items[i]);
        struct marks marks = marks_of_row(writer->summary->repeats, &rows->items[i]);
        if (is_idle(writer->summary, figures.sums)) continue;
        text_writer_put(writer, STYLE_FAINT, printer->time);
        table_print_start(printer->table, &figures);
        fputs(labels[i], writer->out);
        if (*marks.text) fprintf(writer->out, "  [%s]", marks.text);
        fputc('\n', writer->out);
    }
    distinct_labels_free(labels, rows->count);
    free(widths);
    rows_destroy(rows);
}

static void print_cpus(const struct printer *printer, const struct interval *interval) {
    const struct metrics *metrics = printer->writer->summary->metrics;
    struct count *sums = tally_create(metrics);
    for (size_t i = 0; i < interval->cpu_count; i++) {
        tally_clear(metrics, sums);
        tally_add_counts(metrics, sums, interval->cpus[i].totals);
        text_writer_put(printer->writer, STYLE_FAINT, printer->time);
        table_print_line(printer->table,
                         &(struct figures){.sums = sums, .number = interval->cpus[i].cpu});
    }
    free(sums);
}

static void print_heading(const struct printer *printer, size_t index) {
    const struct text_writer *writer = printer->writer;
    const struct run *run = writer->summary->first;
    const char *last = writer->view->by_program ? "PROGRAM" : "COMMAND";
    if (index) fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, run_is_simulated(run) ? " SIMULATED  " : "      TIME  ");
    table_print_heading(printer->table, run->scope == SCOPE_TREE ? last : "");
}

void text_write_interval(FILE *out, const struct run *run, size_t index, const struct view *view,
                         const struct screen *screen) {
    if (view->no_intervals) return;
    const struct interval *interval = &run->intervals[index];
    bool of_processes = run->scope == SCOPE_TREE;
    bool needs_tree = view->subtree || view->depth != ANY_DEPTH;
    struct run *slice =
        slice_create(run, interval, needs_tree ? SLICE_WITH_ANCESTORS : SLICE_ACTIVE);
    struct row_figures *summary = row_figures_create(&slice, 1);
    struct count *cpu_time = &summary->total[summary->metrics->cpu->slot];
    sums_clear(summary, summary->total);
    tally_add_interval(summary->metrics, summary->total, interval);
    if (!interval->process_count) *cpu_time = idle_cpu_time(run, index);
    if (!of_processes) *cpu_time = (struct count){0};

    struct text_writer writer = text_writer_begin(out, summary, view, screen);
    struct printer printer = {&writer, table_create(&writer, SUBJECT_INTERVAL), ""};
    snprintf(printer.time, sizeof printer.time, "%*.3f s  ", TIME_WIDTH - 2,
             (double)interval->end_ns / 1e9);
    table_make_room(printer.table);
    table_fit(printer.table, TIME_WIDTH + TABLE_GAP + (of_processes ? WANTED_WIDTH : 0));

    bool one_line = !of_processes && !interval->cpu_count;
    if (!one_line || index % LINES_PER_HEADING == 0) print_heading(&printer, index);
    text_writer_put(&writer, STYLE_BOLD, printer.time);
    table_print_line(printer.table, &(struct figures){.sums = summary->total, .is_total = true});
    if (of_processes) print_processes(&printer);
    print_cpus(&printer, interval);

    table_destroy(printer.table);
    row_figures_destroy(summary);
    run_destroy(slice);
}
