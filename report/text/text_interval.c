/* One interval's lines. They depend on nothing that happens later, so that a saved run gives the
 * same as the live one did. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/runs/ranks.h"
#include "report/text/table.h"
#include "report/text/text.h"
#include "report/text/text_parts.h"

enum { TIME_WIDTH = 10, LINES_PER_HEADING = 20, WANTED_WIDTH = 20 };

struct printer {
    struct text_writer *writer;
    struct table *table;
    struct count *sums;
    char time[32];
};

/* The command line that a process had at a time: before its first exec, the one it was born with.
 */
static const struct args *args_at(const struct run *run, const struct process *process,
                                  uint64_t time_ns) {
    while (process->exec_count && process->execs[0].start_ns > time_ns) {
        if (process->joined_args) return process->joined_args;
        if (process->parent == NO_PARENT || ranks_is_branch(run->processes[process->parent]))
            return run->command;
        time_ns = process->start_ns;
        process = run->processes[process->parent];
    }
    size_t count = process->exec_count;
    while (count > 1 && process->execs[count - 1].start_ns > time_ns) count--;
    return count ? process->execs[count - 1].args : process->args;
}

static struct figures figures_of(const struct printer *printer, const struct count *counts,
                                 long number) {
    const struct metrics *metrics = printer->writer->sheet->metrics;
    tally_clear(metrics, printer->sums);
    tally_add_counts(metrics, printer->sums, counts);
    return (struct figures){.sums = printer->sums, .number = number};
}

static void print_total(const struct printer *printer, const struct interval *interval) {
    const struct metrics *metrics = printer->writer->sheet->metrics;
    tally_clear(metrics, printer->sums);
    tally_add_interval(metrics, printer->sums, interval);
    text_writer_put(printer->writer, STYLE_BOLD, printer->time);
    table_print_line(printer->table, &(struct figures){.sums = printer->sums, .is_total = true});
}

static void print_processes(const struct printer *printer, const struct interval *interval) {
    const struct text_writer *writer = printer->writer;
    const struct run *run = writer->sheet->first;
    size_t count = interval->process_count;
    size_t room =
        text_room(writer, TIME_WIDTH + TABLE_GAP + table_width(printer->table), WANTED_WIDTH);
    struct column key = {.metric = writer->sheet->metrics->lead};
    if (writer->view->sort)
        columns_find(writer->sheet, SUBJECT_INTERVAL, writer->view->sort, &key, &(struct error){0});

    struct place *places = xcalloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        const struct process *process = run->processes[interval->processes[i].id];
        struct figures figures = figures_of(printer, interval->processes[i].own, process->pid);
        places[i] =
            column_place(writer->sheet, &key, &figures, args_at(run, process, interval->end_ns), i);
    }
    if (writer->view->sort || writer->view->top) places_sort(places, count);
    for (size_t i = 0; i < count && (!writer->view->top || i < writer->view->top); i++) {
        const struct interval_process *active = &interval->processes[places[i].index];
        const struct process *process = run->processes[active->id];
        struct figures figures =
            figures_of(printer, active->own, ranks_is_branch(process) ? NO_NUMBER : process->pid);
        char *label = text_command(writer, args_at(run, process, interval->end_ns), room);
        text_writer_put(writer, STYLE_FAINT, printer->time);
        table_print_start(printer->table, &figures);
        fprintf(writer->out, "%s\n", label);
        free(label);
    }
    free(places);
}

static void print_heading(const struct printer *printer, size_t index) {
    const struct text_writer *writer = printer->writer;
    const struct run *run = writer->sheet->first;
    if (index) fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, run_is_simulated(run) ? " SIMULATED  " : "      TIME  ");
    table_print_heading(printer->table, run->scope == SCOPE_TREE ? "COMMAND" : "");
}

void text_write_interval(FILE *out, const struct run *run, size_t index, const struct view *view,
                         const struct screen *screen) {
    /* Unlike row_figures_create, this doesn't take longer as the run grows. */
    struct repeats alone = {.count = 1, .tree = run};
    struct row_figures sheet = {.repeats = &alone, .first = run, .metrics = metrics_create(run)};
    struct text_writer writer = text_writer_begin(out, &sheet, view, screen);
    struct printer printer = {&writer, table_create(&writer, SUBJECT_INTERVAL),
                              tally_create(sheet.metrics), ""};
    const struct interval *interval = &run->intervals[index];
    sheet.total = tally_create(sheet.metrics);
    tally_add_counts(sheet.metrics, sheet.total, interval->totals);
    snprintf(printer.time, sizeof printer.time, "%*.3f s  ", TIME_WIDTH - 2,
             (double)interval->end_ns / 1e9);
    table_make_room(printer.table);
    table_fit(printer.table,
              TIME_WIDTH + TABLE_GAP + (run->scope == SCOPE_TREE ? WANTED_WIDTH : 0));

    bool one_line = run->scope != SCOPE_TREE && !interval->cpu_count;
    if (!one_line || index % LINES_PER_HEADING == 0) print_heading(&printer, index);
    print_total(&printer, interval);
    if (run->scope == SCOPE_TREE) print_processes(&printer, interval);
    for (size_t i = 0; i < interval->cpu_count; i++) {
        struct figures figures =
            figures_of(&printer, interval->cpus[i].totals, interval->cpus[i].cpu);
        text_writer_put(&writer, STYLE_FAINT, printer.time);
        table_print_line(printer.table, &figures);
    }

    free(printer.sums);
    free(sheet.total);
    table_destroy(printer.table);
    metrics_destroy(sheet.metrics);
}
