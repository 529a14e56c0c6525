/* What stands under the tables: why a figure is missing or inexact, what the marks mean, and the
 * run's notices. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/figures/metrics.h"
#include "report/figures/quantity.h"
#include "report/runs/distinct_args.h"
#include "report/runs/run.h"
#include "report/table/columns.h"
#include "report/text/text_parts.h"

enum { MOST_REASONS = 8, MOST_NOTICES = 12, MOST_EVENTS_NAMED = 4 };

/* A run that mostly waited would be no quicker with --fast. */
static const uint64_t long_run_ns = 10000000000;
static const double long_run_instructions = 2e9;

struct reason {
    enum count_state state;
    const char *text;
    uint64_t events; /* a bit for each */
    size_t rows, last_row;
};

struct doubts {
    size_t event_count, row;
    struct reason reasons[MOST_REASONS];
    size_t reason_count;
    bool more_reasons;
    double least_coverage;
};

static void add_reason(struct doubts *doubts, struct count count, size_t event) {
    const char *text = count.reason ? count.reason : "no reason was recorded";
    struct reason *reason = doubts->reasons, *end = reason + doubts->reason_count;
    while (reason < end && (reason->state != count.state || strcmp(reason->text, text) != 0))
        reason++;
    if (reason == doubts->reasons + MOST_REASONS) {
        doubts->more_reasons = true;
        return;
    }
    if (reason == end)
        doubts->reasons[doubts->reason_count++] =
            (struct reason){.state = count.state, .text = text};
    reason->events |= UINT64_C(1) << event;
    reason->rows += reason->last_row != doubts->row;
    reason->last_row = doubts->row;
}

static void add_counts(struct doubts *doubts, const struct count *counts) {
    for (size_t i = 0; i < doubts->event_count; i++) {
        if (counts[i].state == COUNT_ESTIMATED)
            doubts->least_coverage = fmin(doubts->least_coverage, counts[i].coverage);
        if (counts[i].state >= COUNT_PARTIAL) add_reason(doubts, counts[i], i);
    }
}

static void gather(struct doubts *doubts, const struct repeats *repeats) {
    for (size_t id = 0; id < repeats->tree->process_count; id++) {
        doubts->row = id + 1;
        for (size_t run = 0; run < repeats->count; run++) {
            const struct process *process = repeats_process(repeats, id, run);
            if (process) add_counts(doubts, process->own);
        }
    }
    for (size_t i = 0; i < repeats->count && repeats->runs[i]->scope != SCOPE_TREE; i++) {
        const struct run *run = repeats->runs[i];
        for (size_t cpu = 0; cpu < run->cpu_count; cpu++) add_counts(doubts, run->cpus[cpu].totals);
        if (!run->cpu_count) add_counts(doubts, run->totals);
    }
}

static void note_reason(struct text_writer *writer, const struct reason *reason) {
    const struct run *run = writer->summary->first;
    char where[512] = "";
    FILE *out = fmemopen(where, sizeof where, "w");
    if (!out) return;
    if (run->scope == SCOPE_TREE)
        fprintf(out, " in %zu process%s", reason->rows, text_writer_plural(reason->rows, "es"));
    size_t count = (size_t)__builtin_popcountll(reason->events), named = 0;
    for (size_t i = 0;
         count < run->event_count && i < run->event_count && named < MOST_EVENTS_NAMED; i++)
        if (reason->events >> i & 1)
            fprintf(out, "%s%.80s", named++ ? ", " : " (", run->events[i].name);
    if (named) fputs(named < count ? " and others)" : ")", out);
    fclose(out);
    text_writer_note(writer, STYLE_PLAIN, "%s%s: %s",
                     reason->state == COUNT_PARTIAL ? "* Partly counted" : "- Not counted", where,
                     reason->text);
}

static void note_estimates(struct text_writer *writer, double least_coverage) {
    const struct run *run = writer->summary->first;
    if (run->simulated_geometry)
        text_writer_note(writer, STYLE_PLAIN, "~ Estimated from the miss curves of a run with %s.",
                         run->simulated_geometry);
    else if (run->fast)
        text_writer_note(
            writer, STYLE_PLAIN,
            "~ Estimated by --fast, from as little as %s of a process's work. The exact "
            "figure is within the error beside it, 9 times in 10.",
            quantity_whole_percent(least_coverage).text);
    else
        text_writer_note(
            writer, STYLE_PLAIN,
            "~ Estimated: events took turns on the counters, for as little as %s of the time.",
            quantity_percent(least_coverage).text);
}

static void note_signs(struct text_writer *writer) {
    struct doubts doubts = {.event_count = writer->summary->first->event_count,
                            .least_coverage = NAN};
    gather(&doubts, writer->summary->repeats);
    bool partial_explained = false;
    for (size_t i = 0; i < doubts.reason_count; i++) {
        note_reason(writer, &doubts.reasons[i]);
        partial_explained |= doubts.reasons[i].state == COUNT_PARTIAL;
    }
    if (doubts.more_reasons)
        text_writer_note(writer, STYLE_PLAIN, "- There are more reasons; --json saves them all.");
    if (writer->signs & SIGN_PARTIAL && !partial_explained)
        text_writer_note(writer, STYLE_PLAIN, "* Covers only the processes that were counted.");
    if (!isnan(doubts.least_coverage)) note_estimates(writer, doubts.least_coverage);
    if (writer->signs & SIGN_SWAMPED)
        text_writer_note(writer, STYLE_PLAIN,
                         "~? Too uncertain to show as a rate: run without --fast.");
    if (writer->signs & SIGN_IMPOSSIBLE)
        text_writer_note(writer, STYLE_WARNING,
                         "! Outside 0 to 100%%: more misses than accesses were counted.");
    if (writer->signs & SIGN_NO_ACCESSES)
        text_writer_note(writer, STYLE_PLAIN, "n/a: a rate with nothing to divide by.");
}

static void note_notices(struct text_writer *writer) {
    const struct repeats *repeats = writer->summary->repeats;
    const char *said[MOST_NOTICES];
    size_t count = 0;
    for (size_t run = 0; run < repeats->count; run++) {
        for (size_t i = 0; i < repeats->runs[run]->notice_count; i++) {
            const char *notice = repeats->runs[run]->notices[i];
            size_t same = 0;
            while (same < count && strcmp(said[same], notice) != 0) same++;
            if (same < count || run_is_advice(repeats->runs[run], notice)) continue;
            if (count == MOST_NOTICES)
                return text_writer_note(writer, STYLE_PLAIN,
                                        "There are more notes; --json saves them all.");
            said[count++] = notice;
            text_writer_note(writer, STYLE_PLAIN, "Note: %s", notice);
        }
    }
}

static void note_idle_sort(struct text_writer *writer) {
    const struct row_figures *summary = writer->summary;
    const struct view *view = writer->view;
    enum subject subject = view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES;
    struct column key;
    if (!view->sort || columns_sort_key(summary, subject, view, &key) ||
        (summary->first->scope != SCOPE_TREE &&
         columns_sort_key(summary, SUBJECT_CPUS, view, &key)) ||
        !columns_find(summary, subject, view->sort, &key, &(struct error){0}))
        return;
    if (key.kind == COLUMN_SPREAD)
        return text_writer_note(writer, STYLE_WARNING,
                                "--sort spread was ignored: one run has no spread; use -r N.");
    bool simulated = key.metric->kind < METRIC_COUNT && run_is_simulated(summary->first);
    text_writer_note(writer, STYLE_WARNING, "--sort %s was ignored: it was not counted%s.",
                     key.metric->key, simulated ? " under the simulator; try --source=none" : "");
}

static void note_spinning(struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    for (size_t id = 0; run_is_simulated(run) && id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        if (!spinning_is_likely(writer->summary->metrics, process)) continue;
        return text_writer_note(
            writer, STYLE_PLAIN,
            "The threads of %s (%d) hardly ever miss. If they spin while they wait, their "
            "instructions grow with the machine's load: " SPINNING_REMEDY ".",
            distinct_args_program(process->args), process->pid);
    }
}

static void note_columns(struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    const struct metrics *metrics = writer->summary->metrics;
    if (writer->shares)
        text_writer_note(writer, STYLE_PLAIN,
                         "CYCLES, IPC and the shares are estimates, from fixed costs. CODE is "
                         "fetching instructions; KERNEL is system calls and page faults.");
    else if (run->breakdown && !run_is_simulated(run))
        text_writer_note(writer, STYLE_PLAIN,
                         "Counters don't say what each miss cost, so there are no shares of the "
                         "cycles; --source=sim estimates them.");
    for (const struct metric *event = metrics->items; event < metrics->cpu; event++)
        if (writer->costs >> event->slot & 1 && !(writer->shares && event == metrics->cycles))
            text_writer_note(writer, STYLE_PLAIN, "%s is an estimate of the cycles %s.",
                             event->heading, metric_cycles_phrase(event));
    if (writer->beside)
        text_writer_note(writer, STYLE_PLAIN,
                         "With the caches shared, BESIDE OTHERS estimates the LLC's hit rate%s.",
                         metrics->beside_cost ? ", and COST BESIDE the growth of MISS COST" : "");
}

static void note_long_run(struct text_writer *writer) {
    const struct row_figures *summary = writer->summary;
    const struct run *run = summary->first;
    const struct metric *instructions = metrics_find(summary->metrics, "instructions");
    if (run_has_translator(run) && !run->fast && !run->windowed && instructions &&
        run->elapsed_ns >= long_run_ns &&
        sums_mean(summary, summary->total, instructions).number >= long_run_instructions &&
        !column_was_counted(summary, SUBJECT_PROCESSES, summary->metrics->working_set))
        text_writer_note(
            writer, STYLE_FAINT,
            "For a quicker answer, --fast simulates part of the work and estimates the rest.");
}

static void note_simulator(struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    note_spinning(writer);
    note_long_run(writer);
    if (run->sim_engine && strcmp(run->sim_engine, "valgrind") == 0)
        text_writer_note(writer, STYLE_PLAIN,
                         "Under Valgrind threads take turns, long double and rounding modes are "
                         "inexact, the CPU looks plainer, and new system calls fail.");
}

void text_notes(struct text_writer *writer) {
    note_idle_sort(writer);
    note_columns(writer);
    note_simulator(writer);
    note_signs(writer);
    for (size_t bit = 0; bit < flags_count; bit++)
        if (writer->flags & 1U << bit && flags_named[bit].meaning)
            text_writer_note(writer, STYLE_PLAIN, "[%s]: %s.", flags_named[bit].mark,
                             flags_named[bit].meaning);
    note_notices(writer);
}
