#include "report/html/data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/export/lanes.h"
#include "report/figures/quantity.h"
#include "report/html/cells.h"
#include "report/html/stacks.h"
#include "report/rows/rows.h"
#include "report/runs/flags.h"
#include "report/runs/ranks.h"
#include "report/text/text_parts.h"

enum { LABEL_WIDTH = 32 };

/* No terminal, so nothing is folded, wrapped or coloured. */
static const struct screen plain_screen = {.utf8 = true};
static const struct view subtree_view = {.depth = ANY_DEPTH, .subtree = true};
static const struct view program_view = {.depth = ANY_DEPTH, .by_program = true};

struct writer {
    FILE *out;
    const struct run *run;
    const struct row_figures *sheet;
    struct html_cells cells;
    struct rows *own, *subtrees, *programs;
    size_t *row_of, *lanes; /* by id; the two trees have their rows in the same order */
    struct origin *origins;
    unsigned flags; /* enum process_flag: those that some process has */
};

static json_t *from_time(uint64_t ns) {
    return json_real((double)ns);
}

static json_t *from_row(struct writer *writer, const struct rows *rows, size_t index) {
    struct figures figures = rows_figures(rows, &rows->items[index]);
    return html_cells_of(&writer->cells, &writer->cells.of_processes, &figures);
}

/* Null stands for a cell that is the same as its own, as nearly all of a leaf's are. */
static json_t *from_subtree(struct writer *writer, size_t index, const json_t *own) {
    json_t *cells = from_row(writer, writer->subtrees, index);
    for (size_t i = 0; i < json_array_size(cells); i++)
        if (json_equal(json_array_get(cells, i), json_array_get(own, i)))
            json_array_set_new(cells, i, json_null());
    return cells;
}

static json_t *from_marks(const struct process *process) {
    bool failed = repeats_fate(process) >= FATE_FAILED;
    if (!failed && !process->flags) return NULL;
    json_t *marks = json_array();
    if (failed)
        json_array_append_new(
            marks, json_pack("{ss sb}", "text", quantity_outcome(process->exit).text, "bad", true));
    for (size_t bit = 0; bit < flags_count; bit++)
        if (process->flags & 1U << bit)
            json_array_append_new(marks, json_pack("{ss ss*}", "text", flags_named[bit].mark,
                                                   "meaning", flags_named[bit].meaning));
    return marks;
}

static json_t *from_part(struct writer *writer, json_t *label, const struct count *counts) {
    return json_pack("{so so}", "label", label, "own",
                     html_cells_of_counts(&writer->cells, counts));
}

/* A lone exec or thread would only repeat its process. */
static void set_parts(struct writer *writer, json_t *object, const struct process *process) {
    if (process->exec_count > 1) {
        json_t *execs = json_array();
        for (const struct exec *exec = process->execs; exec < process->execs + process->exec_count;
             exec++) {
            json_t *label = json_out_label(label_short(exec->args, LABEL_WIDTH, CHARSET_UTF8));
            json_array_append_new(execs, from_part(writer, label, exec->own));
        }
        json_out_set(object, "execs", execs);
    }
    if (process->thread_count > 1) {
        json_t *threads = json_array();
        for (size_t i = 0; i < process->thread_count; i++)
            json_array_append_new(threads,
                                  from_part(writer, json_sprintf("%d", process->threads[i].tid),
                                            process->threads[i].own));
        json_out_set(object, "threads", threads);
    }
}

static void set_real_process(struct writer *writer, json_t *object, const struct process *process) {
    const struct args *args = process->args;
    json_out_set(object, "pid", json_integer(process->pid));
    if (writer->origins[process->id].rank != NOT_MEASURED)
        json_out_set(object, "rank", json_integer(writer->origins[process->id].rank));
    json_out_set(object, "label", json_out_label(label_short(args, LABEL_WIDTH, CHARSET_UTF8)));
    json_out_set(object, "command", json_out_label(label_full(args, CHARSET_UTF8)));
    json_out_set(object, "program", json_out_label(label_program(args, CHARSET_UTF8)));
    if (!(process->flags & PROCESS_RUNNING))
        json_out_set(object, "outcome", json_string(quantity_outcome(process->exit).text));
    json_out_set(object, "marks", from_marks(process));
    json_out_set(object, "profile", html_profile(process));
    json_out_set(object, "crash", html_crash(process));
    set_parts(writer, object, process);
    writer->flags |= process->flags;
}

static json_t *from_process(struct writer *writer, size_t id) {
    const struct process *process = writer->run->processes[id];
    json_t *own = from_row(writer, writer->own, writer->row_of[id]);
    json_t *object = json_pack(
        "{so so sI so so}", "start", from_time(process->start_ns), "end",
        from_time(process->end_ns > process->start_ns ? process->end_ns : process->start_ns),
        "lane", (json_int_t)writer->lanes[id], "own", own, "subtree",
        from_subtree(writer, writer->row_of[id], own));
    if (process->parent != NO_PARENT)
        json_out_set(object, "parent", json_integer((json_int_t)process->parent));
    if (ranks_is_branch(process))
        json_out_set(object, "label",
                     json_out_escaped(process->args->count ? process->args->text : ""));
    else
        set_real_process(writer, object, process);
    return object;
}

static json_t *from_program(struct writer *writer, size_t index) {
    const struct args *args = rows_args(writer->programs, &writer->programs->items[index]);
    return json_pack("{so so}", "label", json_out_label(label_program(args, CHARSET_UTF8)), "own",
                     from_row(writer, writer->programs, index));
}

static json_t *from_cpus(struct writer *writer, const struct cpu_counts *cpus, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            array, from_part(writer, json_sprintf("CPU %d", cpus[i].cpu), cpus[i].totals));
    return array;
}

static json_t *from_interval(struct writer *writer, size_t index) {
    const struct interval *interval = &writer->run->intervals[index];
    json_t *processes = json_object();
    for (size_t i = 0; i < interval->process_count; i++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", interval->processes[i].id);
        json_out_set(processes, id,
                     html_cells_of_counts(&writer->cells, interval->processes[i].own));
    }
    return json_pack("{so so so so}", "end", from_time(interval->end_ns), "total",
                     html_cells_of_interval(&writer->cells, interval), "processes", processes,
                     "cpus", from_cpus(writer, interval->cpus, interval->cpu_count));
}

/* What a section of the text report prints. */
static json_t *from_text(const struct writer *writer, void (*section)(struct text_writer *)) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    struct text_writer report = text_writer_begin(out, writer->sheet, &view_plain, &plain_screen);
    report.signs = writer->cells.signs;
    report.flags = writer->flags;
    section(&report);
    fclose(out);
    return json_out_label(text);
}

static void put_facts(struct text_writer *text) {
    text_facts(text->out, text->summary);
}

static void put_method(struct text_writer *text) {
    text_method(text);
}

static json_t *from_machine(const struct run *run) {
    time_t started = (time_t)(run->started_unix_ns / 1000000000);
    struct tm parts;
    char date[40] = "";
    if (started > 0 && gmtime_r(&started, &parts)) strftime(date, sizeof date, "%F %R UTC", &parts);
    return json_pack("{so* so* so* so* ss}", "host", json_out_escaped(run->host), "cpu",
                     json_out_escaped(run->cpu), "kernel", json_out_escaped(run->kernel), "version",
                     json_out_escaped(run->version), "date", date);
}

/* All but the long lists. Its notes explain the signs in the cells that were made before it. */
static json_t *from_run(struct writer *writer) {
    const struct run *run = writer->run;
    struct html_cells *cells = &writer->cells;
    struct figures total = {.sums = writer->sheet->total, .is_total = true};
    json_t *object = json_object();
    json_out_set(object, "command",
                 run->command->count ? json_out_label(label_full(run->command, CHARSET_UTF8))
                                     : json_string("All CPUs"));
    json_out_set(object, "facts", from_text(writer, put_facts));
    json_out_set(object, "method", from_text(writer, put_method));
    json_out_set(object, "simulated", json_boolean(run_is_simulated(run)));
    json_out_set(object, "sampledEvent", json_out_escaped(run->sampled_event));
    json_out_set(object, "elapsed", from_time(run->elapsed_ns));
    json_out_set(object, "machine", from_machine(run));
    json_out_set(object, "columns", html_columns_json(cells, &cells->of_processes));
    json_out_set(object, "total", html_cells_of(cells, &cells->of_processes, &total));
    json_out_set(object, "countColumns", html_columns_json(cells, &cells->of_counts));
    json_out_set(object, "countTotal", html_cells_of(cells, &cells->of_counts, &total));
    json_out_set(object, "cpus", from_cpus(writer, run->cpus, run->cpu_count));
    json_out_set(object, "notes", from_text(writer, text_notes));
    return object;
}

/* Only one item is a Jansson tree at any time. */
static void write_list(struct writer *writer, const char *key, size_t count,
                       json_t *(*from_item)(struct writer *, size_t)) {
    fprintf(writer->out, "\"%s\":[", key);
    for (size_t i = 0; i < count && !ferror(writer->out); i++) {
        fputs(i ? ",\n" : "\n", writer->out);
        json_out_write(writer->out, from_item(writer, i));
    }
    fputs("],\n", writer->out);
}

void html_data_write(FILE *out, const struct run *run) {
    struct run *const runs[] = {(struct run *)run};
    struct row_figures *sheet = row_figures_create(runs, 1);
    struct writer writer = {
        .out = out,
        .run = run,
        .sheet = sheet,
        .cells = html_cells_begin(sheet),
        .own = rows_create(sheet, &view_plain, &plain_screen),
        .subtrees = rows_create(sheet, &subtree_view, &plain_screen),
        .programs = rows_create(sheet, &program_view, &plain_screen),
        .row_of = xcalloc(run->process_count, sizeof *writer.row_of),
        .lanes = lanes_assign(run),
        .origins = ranks_origins(run),
    };
    for (size_t i = 0; i < writer.own->count; i++) writer.row_of[writer.own->items[i].id] = i;

    fputc('{', out);
    write_list(&writer, "processes", run->process_count, from_process);
    write_list(&writer, "programs", writer.programs->count, from_program);
    json_t *summary = from_run(&writer);
    write_list(&writer, "intervals", run->interval_count, from_interval);
    json_out_set(summary, "cellNotes", html_cells_notes(&writer.cells));
    fputs("\"run\":", out);
    json_out_write(out, summary);
    fputc('}', out);

    free(writer.origins);
    free(writer.lanes);
    free(writer.row_of);
    rows_destroy(writer.programs);
    rows_destroy(writer.subtrees);
    rows_destroy(writer.own);
    html_cells_end(&writer.cells);
    row_figures_destroy(sheet);
}
