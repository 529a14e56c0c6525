#include "report/html/data.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "report/caches/caches.h"
#include "report/export/json_out.h"
#include "report/figures/critical_path.h"
#include "report/html/words.h"
#include "report/rows/conclusion.h"
#include "report/text/text_parts.h"

struct writer {
    FILE *out;
    const struct run *run;
    const struct row_figures *summary;
    struct html_cells cells;
    struct html_processes *processes;
};

static json_t *from_process(struct writer *writer, size_t id) {
    return html_process(writer->processes, id);
}

static json_t *from_cpus(struct writer *writer, const struct cpu_counts *cpus, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            array, json_pack("{so so}", "label", json_sprintf("CPU %d", cpus[i].cpu), "own",
                             html_cells_of_counts(&writer->cells, &writer->cells.of_counts,
                                                  cpus[i].totals)));
    return array;
}

static json_t *from_interval(struct writer *writer, size_t index) {
    const struct interval *interval = &writer->run->intervals[index];
    const struct metrics *metrics = writer->summary->metrics;
    struct html_cells *cells = &writer->cells;
    json_t *processes = json_object();
    for (size_t i = 0; i < interval->process_count; i++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", interval->processes[i].id);
        tally_add_active(metrics, html_cells_new_tally(cells), &interval->processes[i]);
        json_out_set(processes, id, html_cells_of_tally(cells, &cells->to_sum));
    }
    tally_add_interval(metrics, html_cells_new_tally(cells), interval);
    json_t *total = html_cells_of_tally(cells, &cells->of_counts);
    return json_pack("{sf so so so}", "end", (double)interval->end_ns, "total", total, "processes",
                     processes, "cpus", from_cpus(writer, interval->cpus, interval->cpu_count));
}

/* A lone process is its own critical path, which tells nothing. */
static json_t *from_critical_path(const struct run *run) {
    json_t *steps = json_array();
    struct critical_path path = critical_path_find(run);
    for (size_t i = 0; i < path.count && run->process_count > 1; i++) {
        const struct critical_step *step = &path.steps[i];
        json_array_append_new(steps,
                              json_pack("{sI sf sf so*}", "id", (json_int_t)step->id, "time",
                                        (double)step->own_ns, "share", step->share, "beside",
                                        isfinite(step->beside) ? json_real(step->beside) : NULL));
    }
    critical_path_destroy(&path);
    return steps;
}

static json_t *from_conclusion(const struct writer *writer) {
    struct conclusion conclusion = conclusion_of(writer->summary, &view_plain, CHARSET_UTF8);
    if (!conclusion.text) return NULL;
    const char *text = conclusion.text;
    json_t *object =
        json_pack("{ss% ss% ss sI}", "before", text, conclusion.name_start, "name",
                  text + conclusion.name_start, conclusion.name_end - conclusion.name_start,
                  "after", text + conclusion.name_end, "id", (json_int_t)conclusion.id);
    free(conclusion.text);
    return object;
}

static json_t *from_sampled_event(const struct writer *writer) {
    const char *name = writer->run->sampled_event ? writer->run->sampled_event : "events";
    const struct metric *metric = metrics_find(writer->summary->metrics, name);
    return json_out_escaped(metric ? metric->noun : name);
}

/* NULL if the whole run was counted. */
static json_t *from_windows(const struct run *run) {
    json_t *array = run->windowed ? json_array() : NULL;
    for (size_t i = 0; array && i < run->window_count; i++)
        json_array_append_new(array, json_pack("{sf sf}", "start", (double)run->windows[i].start_ns,
                                               "end", (double)run->windows[i].end_ns));
    return array;
}

/* The simulated caches that a miss curve covers. */
static json_t *from_caches(const struct run *run) {
    struct cache_sizes sizes = cache_sizes_of(run->geometry);
    return json_pack("[{ss sf} {ss sf}]", "name", "L2", "bytes", sizes.l2, "name", "LLC", "bytes",
                     sizes.llc);
}

static json_t *from_contention(const struct row_figures *summary) {
    const struct metric *beside = summary->metrics->beside_hit;
    json_t *array = json_array();
    bool contends = beside && column_was_counted(summary, SUBJECT_PROCESSES, beside);
    char **findings = caches_findings(summary->first, contends);
    for (char **finding = findings; *finding; finding++)
        json_array_append_new(array, html_text(*finding));
    free(findings);
    return array;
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
    struct figures total = {.sums = writer->summary->total, .is_total = true};
    json_t *object = json_object();
    html_set_title(object, writer->summary);
    json_out_set(object, "sampledEvent", from_sampled_event(writer));
    json_out_set(object, "elapsed", json_real((double)run->elapsed_ns));
    json_out_set(object, "fewAccesses", json_integer(METRIC_FEW));
    json_out_set(object, "criticalPath", from_critical_path(run));
    json_out_set(object, "conclusion", from_conclusion(writer));
    json_out_set(object, "caveat", html_text(conclusion_caveat(writer->summary, &view_plain)));
    json_out_set(object, "windows", from_windows(run));
    json_out_set(object, "caches", from_caches(run));
    json_out_set(object, "contention", from_contention(writer->summary));
    json_out_set(object, "machine", from_machine(run));
    json_out_set(object, "columns", html_columns_json(cells, &cells->of_processes));
    json_out_set(object, "total", html_cells_of(cells, &cells->of_processes, &total));
    json_out_set(object, "countColumns", html_columns_json(cells, &cells->of_counts));
    json_out_set(object, "columnsToSum", html_columns_json(cells, &cells->to_sum));
    json_out_set(object, "breakdownColumns", html_columns_json(cells, &cells->of_breakdown));
    json_out_set(object, "countTotal", html_cells_of(cells, &cells->of_counts, &total));
    json_out_set(object, "cpus", from_cpus(writer, run->cpus, run->cpu_count));
    json_out_set(object, "notes", html_text_section(writer->summary, cells->signs, text_notes));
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

void html_run_write(FILE *out, const struct run *run) {
    struct run *const runs[] = {(struct run *)run};
    struct row_figures *summary = row_figures_create(runs, 1);
    struct writer writer = {
        .out = out, .run = run, .summary = summary, .cells = html_cells_begin(summary)};
    writer.processes = html_processes_create(&writer.cells);

    fputc('{', out);
    write_list(&writer, "processes", run->process_count, from_process);
    json_t *about = from_run(&writer);
    write_list(&writer, "intervals", run->interval_count, from_interval);
    html_profiles_write(out, &writer.cells);
    json_out_set(about, "cellNotes", html_numbered_texts(writer.cells.notes));
    html_calls_write(out, run);
    fputs("\"run\":", out);
    json_out_write(out, about);
    fputc('}', out);

    html_processes_destroy(writer.processes);
    html_cells_end(&writer.cells);
    row_figures_destroy(summary);
}
