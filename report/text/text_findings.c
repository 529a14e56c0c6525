#include "report/text/text_findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/data_objects.h"
#include "report/figures/function_list.h"
#include "report/figures/quantity.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/conclusion.h"
#include "report/table/columns.h"
#include "report/text/text_parts.h"
#include "report/text/text_stacks.h"

void text_note_conclusion(struct text_writer *writer) {
    struct conclusion conclusion = conclusion_of(writer->summary, writer->view, writer->charset);
    if (conclusion.text) text_writer_note(writer, STYLE_PLAIN, "%s", conclusion.text);
    char *caveat = conclusion_caveat(writer->summary, writer->view);
    if (caveat) text_writer_note(writer, STYLE_PLAIN, "%s", caveat);
    free(caveat);
    free(conclusion.text);
}

void text_note_crashes(struct text_writer *writer, const bool *shown) {
    const struct repeats *repeats = writer->summary->repeats;
    char **labels = NULL;
    for (size_t id = 0; id < repeats->tree->process_count; id++) {
        const struct process *process = repeats_example(repeats, id);
        if ((shown && shown[id]) || repeats_fate(process) != FATE_CRASHED) continue;
        if (!labels)
            labels = distinct_labels_of_run(repeats->tree, CONCLUSION_NAME_WIDTH, writer->charset);
        char *name = conclusion_name(process, labels[id]);
        text_writer_note(writer, STYLE_FAILURE, "Crashed: %s, %s", name,
                         quantity_outcome(process->exit).text);
        if (process->crash_depth) text_crash(writer->out, process, "  ", writer->screen);
        free(name);
    }
    if (labels) distinct_labels_free(labels, repeats->tree->process_count);
}

/* The run that has a process's source lines; NULL if lines are not to be shown. A NULL process
 * stands for the first run. */
static const struct run *annotated_run(const struct text_writer *writer,
                                       const struct process *process) {
    const struct repeats *repeats = writer->summary->repeats;
    const struct run *run = writer->summary->first;
    for (size_t i = 0; process && i < repeats->count; i++)
        if (process->id < repeats->runs[i]->process_count &&
            repeats->runs[i]->processes[process->id] == process)
            run = repeats->runs[i];
    return writer->view->annotate || run->source_file_count ? run : NULL;
}

void text_samples(const struct text_writer *writer, const struct process *process,
                  const char *indent) {
    struct function_listing listing = {writer->out,
                                       writer->view,
                                       writer->screen,
                                       writer->summary->first,
                                       annotated_run(writer, process),
                                       indent};
    if (process->profile || process->function_count) text_profile(&listing, process);
    text_data(writer, process, indent);
}

static void note_how_to_go_deeper(struct text_writer *writer) {
    const struct row_figures *summary = writer->summary;
    const struct metric *lead = columns_lead(summary, SUBJECT_PROCESSES);
    if (lead->kind != METRIC_COUNT || !(sums_mean(summary, summary->total, lead).number > 0))
        return;
    text_writer_note(writer, STYLE_FAINT, "To see where, run with --stacks (functions)%s.",
                     run_is_simulated(summary->first) ? ", --annotate (lines) or --data"
                                                      : " or --annotate (lines)");
    const struct run *run = summary->first;
    if (run_has_translator(run) && summary->metrics->miss_cost && !summary->metrics->cycles &&
        !column_was_counted(summary, SUBJECT_PROCESSES, summary->metrics->working_set))
        text_writer_note(
            writer, STYLE_FAINT,
            "To see why, --breakdown (all the cycles) or --working-set (the cache needed).");
}

static bool has_line_numbers(const struct run *run) {
    for (size_t id = 0; id < run->process_count; id++) {
        const struct profile *profile = run->processes[id]->profile;
        for (size_t i = 0; profile && i < profile->stack_count; i++)
            if (profile->stacks[i].depth && profile->frames[profile->stacks[i].frames[0]].file)
                return true;
    }
    return false;
}

/* Whether the run's top function has no lines, and no notice gives another reason than a missing
 * -g. */
static bool lacks_debug_information(const struct run *run) {
    struct hot_function top;
    if (!profile_rank(process_set_of_run(run), COST_OWN, &top, 1) || top.frame->file || top.via)
        return false;
    char *start =
        xasprintf(NOTICE_UNREADABLE_DEBUG_INFO "%s:", top.frame->object ? top.frame->object : "");
    bool explained = false;
    for (size_t i = 0; i < run->notice_count; i++)
        explained |= strncmp(run->notices[i], start, strlen(start)) == 0;
    free(start);
    return !explained;
}

/* What --annotate or --data was asked for and could not show. */
static void note_absences(struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    if (writer->view->annotate && lacks_debug_information(run))
        text_writer_note(writer, STYLE_PLAIN,
                         "A function without source lines needs debug information: build it with "
                         "-g, or install its debug package.");
    else if (writer->view->annotate && !run->source_file_count && has_line_numbers(run))
        text_writer_note(writer, STYLE_PLAIN,
                         "This run holds no source text: run the command again with --annotate.");
    if (writer->view->data && data_absence(run))
        text_writer_note(writer, STYLE_PLAIN, "%s", data_absence(run));
}

/* The kernel applies exclude_kernel and exclude_user to a clock's samples, but not to its count. */
static void note_unsampled_time(struct text_writer *writer, uint64_t weight) {
    const struct run *run = writer->summary->first;
    const struct metric *event = metrics_find(writer->summary->metrics, run->sampled_event);
    if (!event || !event->is_clock || !run->domain || strcmp(run->domain, "all") == 0) return;
    double part = (double)weight / (double)run->totals[event->slot].value;
    text_writer_note(writer, STYLE_PLAIN,
                     "Shares are of the time sampled in %s mode, which is %s of %s; --domain=all "
                     "samples both modes.",
                     run->domain, quantity_whole_percent(part < 1 ? part : 1).text, event->key);
}

static void print_run_functions(struct text_writer *writer, bool counted) {
    const struct run *run = writer->summary->first;
    uint64_t samples = profile_totals(run).samples;
    if (counted)
        text_writer_note(writer, STYLE_PLAIN, "In all processes together:");
    else
        text_writer_note(writer, STYLE_PLAIN,
                         "In all processes together, from %" PRIu64 " sample%s%s:", samples,
                         text_writer_plural(samples, "s"),
                         writer->view->callees ? ", with callees and without" : "");
    struct function_listing listing = {
        writer->out, writer->view, writer->screen, run, annotated_run(writer, NULL), "  "};
    text_functions(&listing, process_set_of_run(run));
    text_data_of_run(writer, run, "  ");
}

static bool has_counted_process(const struct run *run, const struct view *view) {
    struct process_set all = process_set_of_run(run);
    for (size_t id = 0; id < all.count; id++)
        if (function_list_is_counted(run, (struct process_set){&all.items[id], 1},
                                     view->callees ? COST_WITH_CALLEES : COST_OWN))
            return true;
    return false;
}

static void note_counted(struct text_writer *writer, const char *which_run) {
    const struct run *run = writer->summary->first;
    text_writer_note(writer, STYLE_PLAIN,
                     "Functions are ranked by their counts of %s%s%s. Lines, and shares with ~, "
                     "are from samples of %s.",
                     run->events[function_list_event(run)].name,
                     writer->view->callees ? " with their callees'" : "", which_run,
                     run->sampled_event);
}

void text_note_samples(struct text_writer *writer, double listed) {
    const struct run *run = writer->summary->first;
    struct profile_totals totals = profile_totals(run);
    uint64_t kept = totals.samples, lost = totals.lost_samples;
    bool counted = function_list_is_counted(run, process_set_of_run(run),
                                            writer->view->callees ? COST_WITH_CALLEES : COST_OWN);
    const char *which_run = writer->summary->repeats->count > 1 ? ", in one of the runs" : "";
    if ((kept || counted) && listed < 0.5 && run->sampled_event)
        print_run_functions(writer, counted);
    note_absences(writer);
    if (!run->sampled_event) return note_how_to_go_deeper(writer);
    if (function_list_is_counted(run, process_set_of_run(run), COST_OWN) &&
        !function_list_is_counted(run, process_set_of_run(run), COST_WITH_CALLEES))
        text_writer_note(writer, STYLE_PLAIN,
                         "A process that was joined or switches stacks has its callers and callees "
                         "from samples.");
    if (counted) return note_counted(writer, which_run);
    if (kept)
        text_writer_note(writer, STYLE_PLAIN, "Functions%s are ranked by samples of %s%s.",
                         has_counted_process(run, writer->view) ? " under a number of samples" : "",
                         run->sampled_event, which_run);
    if (kept) note_unsampled_time(writer, totals.weight);
    if (kept && lost)
        text_writer_note(writer, STYLE_PLAIN,
                         "%" PRIu64 " of %" PRIu64 " samples were lost, so shares are of the rest.",
                         lost, lost + kept);
    else if (lost)
        text_writer_note(writer, STYLE_PLAIN,
                         "All %" PRIu64 " samples were lost: raise `ulimit -l`.", lost);
    else if (!kept)
        text_writer_note(writer, STYLE_PLAIN, "No call stacks: there were too few %s for a sample.",
                         run->sampled_event);
}
