#include "report/formats.h"

#include "report/text/text_caches.h"
#include "report/text/text_findings.h"
#include "report/text/text_parts.h"

static void put_heading(const struct text_writer *writer) {
    text_title(writer, "");
    text_method(writer);
    if (writer->view->subtree)
        text_writer_line(writer, STYLE_PLAIN, "Each row includes its descendants");
}

/* --critical-path takes the place of the table of processes, unless an option is about that table.
 */
static bool wants_table(const struct view *view, const struct run *run) {
    return !view->critical_path || view->threads || view->execs || view->subtree ||
           view->by_program || view->sort || view->top || view->depth != ANY_DEPTH ||
           view->annotate || view->data || view->breakdown || view->working_set ||
           run->sampled_event;
}

void text_write(FILE *out, struct run *const *runs, size_t count, const struct view *view,
                const struct screen *screen) {
    struct row_figures *summary = row_figures_create(runs, count);
    struct text_writer writer = text_writer_begin(out, summary, view, screen);
    put_heading(&writer);
    bool has_processes = summary->repeats->tree->process_count;
    if (has_processes && wants_table(view, runs[0])) text_processes(&writer);
    if (has_processes && wants_table(view, runs[0])) text_caches(&writer);
    if (has_processes && view->critical_path) text_critical_path(&writer);
    if (!wants_table(view, runs[0])) text_note_crashes(&writer, NULL);
    if (runs[0]->scope != SCOPE_TREE) text_cpus(&writer);
    if (count > 1) {
        text_spread(&writer);
        writer.in_paragraph = false;
    }
    text_notes(&writer);
    row_figures_destroy(summary);
}
