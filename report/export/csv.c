/* RFC 4180: one row for each process, or for each CPU where those were counted instead. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/metrics.h"
#include "report/formats.h"
#include "report/labels/label.h"
#include "report/labels/words.h"
#include "report/runs/flags.h"
#include "report/runs/ranks.h"

struct writer {
    FILE *out;
    const struct run *run;
    struct metrics *metrics;
    struct count *tally;
};

static bool could_be_formula(const char *text) {
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    text += strspn(text, " \"");
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

/* Each of these writes one cell and the comma after it. This one frees its label. */
static void put_label(FILE *out, char *label) {
    bool quoted = strpbrk(label, "\",;") != NULL;
    if (quoted) fputc('"', out);
    if (could_be_formula(label)) fputc('\'', out);
    for (const char *at = label; *at; at++) {
        if (*at == '"') putc_unlocked('"', out);
        putc_unlocked(*at, out);
    }
    fputs(quoted ? "\"," : ",", out);
    free(label);
}

static void put_text(FILE *out, const char *text) {
    put_label(out, label_escape(text ? text : "", CHARSET_UTF8));
}

static void put_number(FILE *out, bool known, uint64_t number) {
    if (known) fprintf(out, "%" PRIu64, number);
    fputc(',', out);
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

static void put_heading(const struct writer *writer, const char *start) {
    fputs(start, writer->out);
    for (size_t i = 0; i < writer->metrics->count; i++)
        if (writer->metrics->items[i].kind >= METRIC_COUNT)
            put_text(writer->out, writer->metrics->items[i].key);
    fputs("estimated,partial,source,host,rank\r\n", writer->out);
}

static void end_row(const struct writer *writer, const struct count *counts, struct origin origin) {
    const struct metrics *metrics = writer->metrics;
    tally_clear(metrics, writer->tally);
    tally_add_counts(metrics, writer->tally, counts);
    for (size_t i = 0; i < metrics->event_count; i++)
        put_number(writer->out, count_known(counts[i]), counts[i].value);
    for (const struct metric *rate = metrics->rates; rate < metrics->end; rate++) {
        double number = metric_value(rate, writer->tally).number;
        if (!isnan(number)) fprintf(writer->out, "%.6f", number);
        fputc(',', writer->out);
    }
    put_events_in(writer, counts, COUNT_ESTIMATED);
    put_events_in(writer, counts, COUNT_PARTIAL);
    put_text(writer->out, writer->run->source);
    put_text(writer->out, origin.host);
    if (origin.rank != NOT_MEASURED) fprintf(writer->out, "%d", origin.rank);
    fputs("\r\n", writer->out);
}

static void put_process(const struct writer *writer, const struct process *process,
                        struct origin origin) {
    FILE *out = writer->out;
    bool has_parent = process->parent != NO_PARENT &&
                      !ranks_is_title(writer->run, writer->run->processes[process->parent]);
    put_number(out, true, process->id);
    put_number(out, has_parent, process->parent);
    put_number(out, !ranks_is_branch(process), (uint64_t)process->pid);
    put_label(out, label_program(process->args, CHARSET_UTF8));
    put_label(out, label_full(process->args, CHARSET_UTF8));
    put_number(out, process->exit.kind == OUTCOME_CODE, (uint64_t)process->exit.value);
    put_number(out, process->exit.kind == OUTCOME_SIGNAL, (uint64_t)process->exit.value);
    put_flags(out, process->flags);
    put_number(out, true, process->start_ns);
    put_number(out, true, process->end_ns);
    put_measured(out, process->cpu_ns);
    put_measured(out, process->max_rss_kib);
    end_row(writer, process->own, origin);
}

static void put_processes(const struct writer *writer) {
    const struct run *run = writer->run;
    struct origin *origins = ranks_origins(run);
    put_heading(
        writer,
        "id,parent,pid,program,command,exit_code,signal,flags,start_ns,end_ns,cpu_ns,max_rss_kib,");
    for (size_t id = 0; id < run->process_count && !ferror(writer->out); id++)
        if (!ranks_is_title(run, run->processes[id]))
            put_process(writer, run->processes[id], origins[id]);
    free(origins);
}

static void put_cpus(const struct writer *writer) {
    const struct run *run = writer->run;
    struct origin origin = {run->rank, run->host};
    put_heading(writer, "cpu,");
    for (size_t i = 0; i < run->cpu_count; i++) {
        put_measured(writer->out, run->cpus[i].cpu);
        end_row(writer, run->cpus[i].totals, origin);
    }
    if (run->cpu_count) return;
    put_text(writer->out, "all");
    end_row(writer, run->totals, origin);
}

void csv_write(FILE *out, const struct run *run) {
    struct writer writer = {.out = out, .run = run, .metrics = metrics_create(run)};
    writer.tally = tally_create(writer.metrics);
    if (run->scope == SCOPE_TREE)
        put_processes(&writer);
    else
        put_cpus(&writer);
    free(writer.tally);
    metrics_destroy(writer.metrics);
}
