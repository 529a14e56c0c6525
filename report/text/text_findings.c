#include "report/text/text_findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/labels/distinct_labels.h"
#include "report/table/conclusion.h"
#include "report/text/text_parts.h"

void text_note_conclusion(struct text_writer *writer) {
    struct conclusion conclusion = conclusion_of(writer->sheet, writer->view, writer->charset);
    if (conclusion.text) text_writer_note(writer, STYLE_PLAIN, "%s", conclusion.text);
    free(conclusion.text);
}

void text_note_crashes(struct text_writer *writer, const bool *shown) {
    const struct repeats *repeats = writer->sheet->repeats;
    char **labels = NULL;
    for (size_t id = 0; id < repeats->tree->process_count; id++) {
        const struct process *process = repeats_example(repeats, id);
        if (shown[id] || repeats_fate(process) != FATE_CRASHED) continue;
        if (!labels)
            labels = distinct_labels_of_run(repeats->tree, CONCLUSION_NAME_WIDTH, writer->charset);
        char *name = conclusion_name(process, labels[id]);
        text_writer_note(writer, STYLE_FAILURE, "Crashed: %s, %s", name,
                         quantity_outcome(process->exit).text);
        if (process->crash_depth) profile_print_crash(writer->out, process, "  ", writer->screen);
        free(name);
    }
    if (labels) distinct_labels_free(labels, repeats->tree->process_count);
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
