/* RFC 4180: one row for each process and each of its regions, or for each CPU where those were
 * counted instead. Scripts count columns, so those of later releases come after `rank`. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/sim_counts.h"
#include "report/figures/metrics.h"
#include "report/formats.h"
#include "report/labels/label.h"
#include "report/runs/ranks.h"
#include "report/runs/run.h"

struct writer {
    FILE *out;
    const struct run *run;
    struct metrics *metrics;
    struct count *tally, *total;
};

static bool could_be_formula(const char *text) {
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    text += strspn(text, " \"");
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

/* Like the other put_ functions, writes a comma and then its cell. Frees the label. */
static void put_label(FILE *out, char *label) {
    bool quoted = strpbrk(label, "\",;") != NULL;
    fputs(quoted ? ",\"" : ",", out);
    if (could_be_formula(label)) fputc('\'', out);
    for (const char *at = label; *at; at++) {
        if (*at == '"') putc_unlocked('"', out);
        putc_unlocked(*at, out);
    }
    if (quoted) fputc('"', out);
    free(label);
}

static void put_text(FILE *out, const char *text) {
    put_label(out, label_escape(text ? text : "", CHARSET_UTF8));
}

static void put_number(FILE *out, bool known, uint64_t number) {
    fputc(',', out);
    if (known) fprintf(out, "%" PRIu64, number);
}

static void put_measured(FILE *out, int64_t number) {
    put_number(out, number != NOT_MEASURED, (uint64_t)number);
}

static void put_flags(FILE *out, unsigned flags) {
    char *names = NULL;
    for (size_t bit = 0; bit < flags_count; bit++)
        if (flags & 1U << bit) words_add(&names, " ", flags_named[bit].name);
    put_text(out, names);
    free(names);
}

/* The events whose counts are in this state. */
static void put_events_in(const struct writer *writer, const struct count *counts,
                          enum count_state state) {
    char *names = NULL;
    for (size_t i = 0; i < writer->run->event_count; i++)
        if (counts[i].state == state) words_add(&names, " ", writer->run->events[i].name);
    put_text(writer->out, names);
    free(names);
}

/* Columns stand in the order in which releases added them: the first events and rates, those that
 * came with the cpu model, each later simulated count with its rates, and the rest. */
enum {
    FIRST_METRICS,
    CPU_MODEL_METRICS,
    LAST_METRICS = CPU_MODEL_METRICS + 1 + SIM_COUNTS - SIM_MISS_COST,
    METRIC_GROUPS
};

static int group_of(const struct metrics *metrics, const struct metric *metric) {
    if (metric->is_share) return LAST_METRICS;
    if (metric->rate && !metric->of_cpu_model && strcmp(metric->rate->part, "l1i-misses") == 0)
        return LAST_METRICS;
    if (metric->rate)
        return MAX(group_of(metrics, &metrics->items[metric->part]),
                   group_of(metrics, &metrics->items[metric->whole]));
    if (!metric->of_cpu_model) return FIRST_METRICS;
    int after_cpu_model = (int)sim_event_find(metric->role)->count + 1 - SIM_MISS_COST;
    return CPU_MODEL_METRICS + MAX(after_cpu_model, 0);
}

static bool is_in(const struct writer *writer, const struct metric *metric, int group) {
    if (metric->of_process)
        return group == LAST_METRICS && count_known(writer->total[metric->slot]);
    return metric->kind >= METRIC_COUNT && group_of(writer->metrics, metric) == group;
}

static void put_keys(const struct writer *writer, int group) {
    for (const struct metric *metric = writer->metrics->items; metric < writer->metrics->curves_end;
         metric++)
        if (is_in(writer, metric, group)) put_text(writer->out, metric->key);
}

static void put_figures(const struct writer *writer, int group) {
    for (const struct metric *metric = writer->metrics->items; metric < writer->metrics->curves_end;
         metric++) {
        if (!is_in(writer, metric, group)) continue;
        struct count count = writer->tally[metric->slot];
        struct value value = metric_value(metric, writer->tally);
        double number = value.swamped ? NAN : value.number;
        if (metric->rate && !isnan(number))
            fprintf(writer->out, ",%.6f", number);
        else
            put_number(writer->out, !isnan(number), count.value);
    }
}

static bool has_error_column(const struct writer *writer, const struct metric *metric) {
    return writer->run->fast && metric->kind >= METRIC_COUNT;
}

static void put_error_keys(const struct writer *writer) {
    for (const struct metric *metric = writer->metrics->items; metric < writer->metrics->end;
         metric++) {
        if (!has_error_column(writer, metric)) continue;
        char *key = xasprintf("%s-error", metric->key);
        put_text(writer->out, key);
        free(key);
    }
}

static void put_errors(const struct writer *writer) {
    for (const struct metric *metric = writer->metrics->items; metric < writer->metrics->end;
         metric++) {
        if (!has_error_column(writer, metric)) continue;
        struct value value = metric_value(metric, writer->tally);
        fputc(',', writer->out);
        if (!isnan(value.number)) fprintf(writer->out, "%.*f", metric->rate ? 6 : 0, value.error);
    }
}

static void put_heading(const struct writer *writer, const char *first, const char *later) {
    fputs(first, writer->out);
    put_keys(writer, FIRST_METRICS);
    fprintf(writer->out, ",estimated,partial,source,host,rank%s", later);
    for (int group = CPU_MODEL_METRICS; group < METRIC_GROUPS; group++) put_keys(writer, group);
    put_error_keys(writer);
    fputs("\r\n", writer->out);
}

/* Writes the cells from the first event's to that of `rank`. `process` is NULL unless these
 * are its own counts. */
static void put_counts(const struct writer *writer, const struct process *process,
                       const struct count *counts, struct origin origin) {
    tally_clear(writer->metrics, writer->tally);
    if (process)
        tally_add_process(writer->metrics, writer->tally, process);
    else
        tally_add_counts(writer->metrics, writer->tally, counts);
    put_figures(writer, FIRST_METRICS);
    put_events_in(writer, counts, COUNT_ESTIMATED);
    put_events_in(writer, counts, COUNT_PARTIAL);
    put_text(writer->out, writer->run->source);
    put_text(writer->out, origin.host);
    put_measured(writer->out, origin.rank);
}

static void end_row(const struct writer *writer) {
    for (int group = CPU_MODEL_METRICS; group < METRIC_GROUPS; group++) put_figures(writer, group);
    put_errors(writer);
    fputs("\r\n", writer->out);
}

/* The row of a process or, if `region` is not NULL, of that region of it. */
static void put_row(const struct writer *writer, const struct process *process,
                    const struct region *region, struct origin origin) {
    FILE *out = writer->out;
    bool has_parent = process->parent != NO_PARENT &&
                      !ranks_is_title(writer->run, writer->run->processes[process->parent]);
    fprintf(out, "%zu", process->id);
    put_number(out, has_parent, process->parent);
    put_number(out, !ranks_is_branch(process), (uint64_t)process->pid);
    put_label(out, label_program(process->args, CHARSET_UTF8));
    put_label(out, label_full(process->args, CHARSET_UTF8));
    put_number(out, process->exit.kind == OUTCOME_CODE, (uint64_t)process->exit.value);
    put_number(out, process->exit.kind == OUTCOME_SIGNAL, (uint64_t)process->exit.value);
    put_flags(out, process->flags);
    put_number(out, !region, process->start_ns);
    put_number(out, !region, process->end_ns);
    put_measured(out, region ? NOT_MEASURED : process->cpu_ns);
    put_measured(out, region ? NOT_MEASURED : process->max_rss_kib);
    put_counts(writer, region ? NULL : process, region ? region->own : process->own, origin);
    put_text(out, process->title);
    put_text(out, process->cwd);
    put_text(out, region ? region->name : NULL);
    put_number(out, region, region ? region->calls : 0);
    end_row(writer);
}

static void put_processes(const struct writer *writer) {
    const struct run *run = writer->run;
    struct origin *origins = ranks_origins(run);
    put_heading(
        writer,
        "id,parent,pid,program,command,exit_code,signal,flags,start_ns,end_ns,cpu_ns,max_rss_kib",
        ",title,cwd,region,calls");
    for (size_t id = 0; id < run->process_count && !ferror(writer->out); id++) {
        const struct process *process = run->processes[id];
        if (!ranks_is_title(run, process)) put_row(writer, process, NULL, origins[id]);
        for (size_t i = 0; i < process->region_count; i++)
            put_row(writer, process, &process->regions[i], origins[id]);
    }
    free(origins);
}

static void put_cpus(const struct writer *writer) {
    const struct run *run = writer->run;
    struct origin origin = {run->rank, run->host};
    put_heading(writer, "cpu", "");
    for (size_t i = 0; i < run->cpu_count; i++) {
        fprintf(writer->out, "%d", run->cpus[i].cpu);
        put_counts(writer, NULL, run->cpus[i].totals, origin);
        end_row(writer);
    }
    if (run->cpu_count) return;
    fputs("all", writer->out);
    put_counts(writer, NULL, run->totals, origin);
    end_row(writer);
}

void csv_write(FILE *out, const struct run *run) {
    struct writer writer = {.out = out, .run = run, .metrics = metrics_create(run)};
    writer.tally = tally_create(writer.metrics);
    writer.total = tally_create(writer.metrics);
    tally_add_run(writer.metrics, writer.total, run);
    if (run->scope == SCOPE_TREE)
        put_processes(&writer);
    else
        put_cpus(&writer);
    free(writer.tally);
    free(writer.total);
    metrics_destroy(writer.metrics);
}
