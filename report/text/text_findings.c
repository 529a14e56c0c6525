#include "report/text/text_findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/profile.h"
#include "report/text/text_parts.h"

enum { NAME_WIDTH = 40 };

/* In a sentence a process needs no sign that it had more arguments. */
static char *name_of(const struct page *page, const struct process *process) {
    char *label = label_short(process->args, NAME_WIDTH, page->charset),
         *last = strrchr(label, ' ');
    if (last && (strcmp(last, " …") == 0 || strcmp(last, " ...") == 0)) *last = '\0';
    char *name = xasprintf("%s%s", label, text_pid(process).text);
    free(label);
    return name;
}

void text_note_leader(struct page *page, const struct rows *rows) {
    const struct sheet *sheet = page->sheet;
    struct column share = {.kind = COLUMN_SHARE, .metric = columns_lead(sheet, SUBJECT_PROCESSES)};
    size_t count = sheet->repeats->tree->process_count, leader = 0;
    double most = 0;
    for (size_t id = 0; id < count; id++) {
        struct figures figures = rows_figures(rows, &(struct row){.id = id});
        double part = column_value(sheet, &share, &figures).number;
        if (part > most) most = part, leader = id;
    }
    if (count < 2 || most == 0) return;

    char *name = name_of(page, repeats_example(sheet->repeats, leader));
    struct quantity percent = quantity_percent(most);
    if (most >= 0.095 && most < 0.995)
        snprintf(percent.text, sizeof percent.text, "%.0f%%", 100 * most);
    bool partial = sums_mean(sheet, sheet->total, share.metric).state == COUNT_PARTIAL;
    page_note(page, STYLE_PLAIN, "Most %s: %s, %s of all%s", share.metric->noun, name, percent.text,
              partial ? " that were counted" : "");
    free(name);
}

void text_note_crashes(struct page *page, const bool *shown) {
    for (size_t id = 0; id < page->sheet->repeats->tree->process_count; id++) {
        const struct process *process = repeats_example(page->sheet->repeats, id);
        if (shown[id] || repeats_fate(process) != FATE_CRASHED) continue;
        char *name = name_of(page, process);
        page_note(page, STYLE_FAILURE, "Crashed: %s, %s", name,
                  quantity_outcome(process->exit).text);
        if (process->crash_depth) profile_print_crash(page->out, process, "  ", page->screen);
        free(name);
    }
}

void text_note_samples(struct page *page, double listed) {
    const struct run *run = page->sheet->first;
    if (!run->sampled_event) return;
    struct profile_totals totals = profile_totals(run);
    uint64_t kept = totals.samples, lost = totals.lost_samples;
    if (kept && listed < 0.5) {
        page_note(page, STYLE_PLAIN, "In all processes together, from %" PRIu64 " sample%s:", kept,
                  page_plural(kept, "s"));
        profile_print_run(page->out, run, "  ", page->screen);
    }
    if (kept)
        page_note(page, STYLE_PLAIN, "Functions are ranked by samples of %s%s.", run->sampled_event,
                  page->sheet->repeats->count > 1 ? ", in one of the runs" : "");
    if (kept && lost)
        page_note(page, STYLE_PLAIN,
                  "%" PRIu64 " of %" PRIu64 " samples were lost, so shares are of the rest.", lost,
                  lost + kept);
    else if (lost)
        page_note(page, STYLE_PLAIN, "All %" PRIu64 " samples were lost: raise `ulimit -l`.", lost);
    else if (!kept)
        page_note(page, STYLE_PLAIN, "No call stacks: there were too few %s for a sample.",
                  run->sampled_event);
}
