/* Chrome's trace-event JSON. The run is one trace process whose threads are the timeline's lanes:
 * a track for each real process would be thousands of tracks with one slice each. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/quantity.h"
#include "report/formats.h"
#include "report/labels/distinct_labels.h"
#include "report/runs/ranks.h"
#include "report/runs/run.h"

enum { TRACE_PID = 1, FIRST_TID = 2, NAME_WIDTH = 60 };

struct trace {
    FILE *out;
    const struct run *run;
    struct metrics *metrics;
    struct count *tally;
    size_t *lanes;
    char **labels; /* by id */
    const char *separator;
};

static double microseconds(uint64_t ns) {
    return (double)ns / 1e3;
}

static json_int_t tid_of(const struct trace *trace, size_t id) {
    return FIRST_TID + (json_int_t)trace->lanes[id];
}

static void emit(struct trace *trace, json_t *event) {
    json_out_set(event, "pid", json_integer(TRACE_PID));
    fputs(trace->separator, trace->out);
    json_out_write(trace->out, event);
    trace->separator = ",\n";
}

/* A trace viewer shows a bare number, so "simulated", "estimated" and "partial" go in its name. */
static char *figure_name(const struct trace *trace, const struct metric *metric,
                         enum count_state state, const char *unit) {
    static const char *const doubts[COUNT_NOT_COUNTED + 1] = {
        [COUNT_ESTIMATED] = " (estimated)", [COUNT_PARTIAL] = " (partial)"};
    char *key = label_escape(metric->key, CHARSET_UTF8);
    char *name =
        xasprintf("%s%s%s%s", key, unit, run_is_simulated(trace->run) ? " (simulated)" : "",
                  doubts[state] ? doubts[state] : "");
    free(key);
    return name;
}

static json_t *figure(const struct metric *metric, const struct count *tally) {
    struct value value = metric_value(metric, tally);
    if (isnan(value.number)) return json_string("not counted");
    if (value.swamped) return json_string("too uncertain");
    if (metric->kind == METRIC_RATE) return json_real(value.number);
    return json_integer((json_int_t)(tally[metric->slot].value & INT64_MAX));
}

static json_t *slice_arguments(const struct trace *trace, const struct process *process) {
    static const char *const units[METRIC_RATE + 1] = {
        [METRIC_CPU] = " ns", [METRIC_MEMORY] = " KiB", [METRIC_COUNT] = "", [METRIC_RATE] = ""};
    if (ranks_is_branch(process)) return json_object();
    json_t *arguments =
        json_pack("{so si ss}", "command", json_out_label(label_full(process->args, CHARSET_UTF8)),
                  "pid", process->pid, "outcome", quantity_outcome(process->exit).text);
    for (size_t bit = 0; bit < flags_count; bit++)
        if (process->flags & 1U << bit) json_out_set(arguments, flags_named[bit].name, json_true());

    tally_clear(trace->metrics, trace->tally);
    tally_add_process(trace->metrics, trace->tally, process);
    for (size_t i = 0; i < trace->metrics->count; i++) {
        const struct metric *metric = &trace->metrics->items[i];
        if (!units[metric->kind]) continue;
        struct value value = metric_value(metric, trace->tally);
        char *name = figure_name(trace, metric, value.state, units[metric->kind]);
        json_out_set(arguments, name, figure(metric, trace->tally));
        free(name);
        if (!(value.error > 0) || !isfinite(value.error)) continue;
        name = figure_name(trace, metric, value.state, " error");
        json_out_set(arguments, name, json_real(value.error));
        free(name);
    }
    return arguments;
}

/* A flow event from the parent's slice to the child's shows the tree, which the lanes don't. */
static void emit_arrow_end(struct trace *trace, const struct process *child, const char *phase,
                           size_t on) {
    emit(trace, json_pack("{ss ss ss ss sI sI sf}", "ph", phase, "bp", "e", "name", "fork", "cat",
                          "process", "id", (json_int_t)child->id, "tid", tid_of(trace, on), "ts",
                          microseconds(child->start_ns)));
}

static void emit_process(struct trace *trace, const struct process *process) {
    uint64_t end_ns = process->end_ns > process->start_ns ? process->end_ns : process->start_ns;
    emit(trace, json_pack("{ss so ss sI sf sf so}", "ph", "X", "name",
                          json_string(trace->labels[process->id]), "cat", "process", "tid",
                          tid_of(trace, process->id), "ts", microseconds(process->start_ns), "dur",
                          microseconds(end_ns - process->start_ns), "args",
                          slice_arguments(trace, process)));
    if (process->parent == NO_PARENT) return;
    emit_arrow_end(trace, process, "s", process->parent);
    emit_arrow_end(trace, process, "f", process->id);
}

static void emit_lane_names(struct trace *trace) {
    const struct run *run = trace->run;
    size_t *depths = xcalloc(run->process_count, sizeof *depths);
    bool *named = xcalloc(run->process_count, sizeof *named);
    for (size_t id = 0; id < run->process_count; id++) {
        size_t parent = run->processes[id]->parent;
        depths[id] = parent == NO_PARENT ? 0 : depths[parent] + 1;
        if (named[trace->lanes[id]]) continue;
        named[trace->lanes[id]] = true;
        emit(trace, json_pack("{ss ss sI s{so}}", "ph", "M", "name", "thread_name", "tid",
                              tid_of(trace, id), "args", "name",
                              json_sprintf("depth %zu, lane", depths[id])));
    }
    free(named);
    free(depths);
}

/* `place` is an index into the interval's CPUs, or their number for its totals. */
static struct value interval_value(const struct trace *trace, const struct metric *metric,
                                   const struct interval *interval, size_t place) {
    tally_clear(trace->metrics, trace->tally);
    if (place == trace->run->cpu_count)
        tally_add_interval(trace->metrics, trace->tally, interval);
    else if (place < interval->cpu_count)
        tally_add_counts(trace->metrics, trace->tally, interval->cpus[place].totals);
    return metric_value(metric, trace->tally);
}

/* A viewer holds each value until the next, so a track with gaps says so in its name. */
static char *track_name(const struct trace *trace, const struct metric *metric, size_t place) {
    const struct run *run = trace->run;
    enum count_state worst = COUNT_EXACT;
    bool gaps = false;
    for (size_t i = 0; i < run->interval_count; i++) {
        struct value value = interval_value(trace, metric, &run->intervals[i], place);
        gaps |= isnan(value.number);
        if (!isnan(value.number) && value.state > worst) worst = value.state;
    }
    char cpu[32] = "";
    if (place < run->cpu_count) snprintf(cpu, sizeof cpu, "CPU %d ", run->cpus[place].cpu);
    const char *unit = metric->kind == METRIC_CPU ? " ns per second" : " per second";
    char *figure = figure_name(trace, metric, worst, metric->rate ? "" : unit);
    char *name = xasprintf("%s%s%s", cpu, figure, gaps ? " (held over gaps)" : "");
    free(figure);
    return name;
}

static void emit_point(struct trace *trace, const char *track, uint64_t ns, double number) {
    emit(trace, json_pack("{ss ss sf s{sf}}", "ph", "C", "name", track, "ts", microseconds(ns),
                          "args", "value", number));
}

static void emit_track(struct trace *trace, const struct metric *metric, size_t place) {
    const struct run *run = trace->run;
    char *name = track_name(trace, metric, place);
    for (size_t i = 0; i < run->interval_count; i++) {
        uint64_t start_ns = i ? run->intervals[i - 1].end_ns : 0, end_ns = run->intervals[i].end_ns;
        struct value value = interval_value(trace, metric, &run->intervals[i], place);
        double number = value.number;
        if (isnan(number) || value.swamped || end_ns <= start_ns) continue;
        if (!metric->rate) number *= 1e9 / (double)(end_ns - start_ns);
        emit_point(trace, name, start_ns, number);
        if (i + 1 == run->interval_count) emit_point(trace, name, end_ns, number);
    }
    free(name);
}

static void emit_tracks(struct trace *trace) {
    for (size_t place = 0; place <= trace->run->cpu_count; place++) {
        for (size_t i = 0; i < trace->metrics->count; i++) {
            const struct metric *metric = &trace->metrics->items[i];
            if (metric->kind >= METRIC_COUNT || metric->kind == METRIC_CPU)
                emit_track(trace, metric, place);
        }
    }
}

void trace_write(FILE *out, const struct run *run) {
    struct trace trace = {out,
                          run,
                          metrics_create(run),
                          NULL,
                          lanes_assign(run),
                          distinct_labels_of_run(run, NAME_WIDTH, CHARSET_UTF8),
                          ""};
    trace.tally = tally_create(trace.metrics);
    json_t *title = run->command->count
                        ? json_out_label(label_short(run->command, NAME_WIDTH, CHARSET_UTF8))
                        : json_string("all CPUs");

    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
    emit(&trace,
         json_pack("{ss ss s{so}}", "ph", "M", "name", "process_name", "args", "name", title));
    emit_lane_names(&trace);
    for (size_t id = 0; id < run->process_count && !ferror(out); id++)
        emit_process(&trace, run->processes[id]);
    emit_tracks(&trace);
    fputs("\n]}\n", out);

    distinct_labels_free(trace.labels, run->process_count);
    free(trace.lanes);
    free(trace.tally);
    metrics_destroy(trace.metrics);
}
