#include "report/text/text_findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/text/text_parts.h"

enum { NAME_WIDTH = 40 };

/* In a sentence a process needs no sign that it had more arguments. */
static char *name_of(const struct text_writer *writer, const struct process *process) {
    char *label = label_short(process->args, NAME_WIDTH, writer->charset),
         *last = strrchr(label, ' ');
    if (last && (strcmp(last, " …") == 0 || strcmp(last, " ...") == 0)) *last = '\0';
    char *name = xasprintf("%s%s", label, text_pid(process).text);
    free(label);
    return name;
}

void text_note_leader(struct text_writer *writer, const struct rows *rows) {
    const struct row_figures *sheet = writer->sheet;
    struct column share = {.kind = COLUMN_SHARE, .metric = columns_lead(sheet, SUBJECT_PROCESSES)};
    size_t count = sheet->repeats->tree->process_count, leader = 0;
    double most = 0;
    for (size_t id = 0; id < count; id++) {
        struct figures figures = rows_figures(rows, &(struct row){.id = id});
        double part = column_value(sheet, &share, &figures).number;
        if (part > most) most = part, leader = id;
    }
    if (count < 2 || most == 0) return;

    char *name = name_of(writer, repeats_example(sheet->repeats, leader));
    struct quantity percent = quantity_percent(most);
    if (most >= 0.095 && most < 0.995)
        snprintf(percent.text, sizeof percent.text, "%.0f%%", 100 * most);
    bool partial = sums_mean(sheet, sheet->total, share.metric).state == COUNT_PARTIAL;
    text_writer_note(writer, STYLE_PLAIN, "Most %s: %s, %s of all%s", share.metric->noun, name,
                     percent.text, partial ? " that were counted" : "");
    free(name);
}

void text_note_crashes(struct text_writer *writer, const bool *shown) {
    for (size_t id = 0; id < writer->sheet->repeats->tree->process_count; id++) {
        const struct process *process = repeats_example(writer->sheet->repeats, id);
        if (shown[id] || repeats_fate(process) != FATE_CRASHED) continue;
        char *name = name_of(writer, process);
        text_writer_note(writer, STYLE_FAILURE, "Crashed: %s, %s", name,
                         quantity_outcome(process->exit).text);
        if (process->crash_depth) profile_print_crash(writer->out, process, "  ", writer->screen);
        free(name);
    }
}

void text_note_samples(struct text_writer *writer, double listed) {
    const struct run *run = writer->sheet->first;
    if (!run->sampled_event) return;
    struct profile_totals totals = profile_totals(run);
    uint64_t kept = totals.samples, lost = totals.lost_samples;
    if (kept && listed < 0.5) {
        text_writer_note(writer, STYLE_PLAIN,
                         "In all processes together, from %" PRIu64 " sample%s:", kept,
                         text_writer_plural(kept, "s"));
        profile_print_run(writer->out, run, "  ", writer->screen);
    }
    if (kept)
        text_writer_note(writer, STYLE_PLAIN, "Functions are ranked by samples of %s%s.",
                         run->sampled_event,
                         writer->sheet->repeats->count > 1 ? ", in one of the runs" : "");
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
