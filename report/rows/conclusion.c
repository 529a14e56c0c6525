#include "report/rows/conclusion.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/quantity.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/rows.h"
#include "report/runs/ranks.h"

char *conclusion_name(const struct process *process, const char *label) {
    if (ranks_is_branch(process)) return xstrdup(label);
    /* A sentence needs no sign that the command had more arguments. */
    const char *last = strrchr(label, ' ');
    bool marked = last && (strcmp(last, " …") == 0 || strcmp(last, " ...") == 0);
    return xasprintf("%.*s (%d)", (int)(marked ? (size_t)(last - label) : strlen(label)), label,
                     process->pid);
}

static char *name_of_program(const struct run *tree, const struct row *row, enum charset charset) {
    size_t count = row->census.processes;
    char *program = label_fit(distinct_labels_program(tree->processes[row->id]),
                              CONCLUSION_NAME_WIDTH, charset);
    char *name = xasprintf("%s (%zu process%s)", program, count, count == 1 ? "" : "es");
    free(program);
    return name;
}

static char *name_of_process(const struct repeats *repeats, const struct row *row,
                             enum charset charset) {
    const struct process *process = repeats_example(repeats, row->id);
    if (ranks_is_branch(process))
        return label_fit(process->args->count ? process->args->text : "", CONCLUSION_NAME_WIDTH,
                         charset);
    char *label = distinct_label_of(repeats->tree, row->id, CONCLUSION_NAME_WIDTH, charset);
    char *name = conclusion_name(process, label);
    free(label);
    if (row->census.processes == 1) return name;
    char *with_descendants = xasprintf("%s with the %zu below it", name, row->census.processes - 1);
    free(name);
    return with_descendants;
}

/* Elapsed time and peak memory have no shares, yet a row can have the most of them. */
static const struct metric *ranked_by(const struct row_figures *summary, const struct view *view) {
    enum subject subject = view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES;
    struct column key;
    if (columns_sort_key(summary, subject, view, &key) && !key.metric->rate) return key.metric;
    return columns_lead_of_view(summary, subject, view);
}

static char *how_much(const struct row_figures *summary, const struct metric *metric,
                      double number) {
    if (!metric_adds_up(metric)) return xstrdup(quantity_of(metric, number).text);
    struct value total = sums_mean(summary, summary->total, metric);
    return xasprintf("%s of all%s", quantity_whole_percent(number / total.number).text,
                     total.state == COUNT_PARTIAL ? " that were counted" : "");
}

struct conclusion conclusion_of(const struct row_figures *summary, const struct view *view,
                                enum charset charset) {
    struct conclusion conclusion = {0};
    if (summary->repeats->tree->process_count < 2) return conclusion;
    const struct metric *metric = ranked_by(summary, view);
    struct view leader = {.by_program = view->by_program,
                          .sort = metric->key,
                          .top = 2,
                          .depth = view->depth ? view->depth : ANY_DEPTH};
    struct rows *rows = rows_create(summary, &leader, &(struct screen){0});
    const struct row *row = rows->items;
    bool below_root = metric->kind == METRIC_ELAPSED && rows->count > 1 && row->id == 0;
    row += below_root; /* that the root lived longest is no news */
    double number =
        rows->count ? sums_mean(summary, rows_figures(rows, row).sums, metric).number : 0;
    if (number > 0) {
        char *name = view->by_program ? name_of_program(summary->repeats->tree, row, charset)
                                      : name_of_process(summary->repeats, row, charset);
        char *noun = label_escape(metric->noun, charset),
             *amount = how_much(summary, metric, number);
        const char *where = below_root ? " below the root" : "";
        conclusion.text = xasprintf("Most %s%s: %s, %s", noun, where, name, amount);
        conclusion.name_start = strlen("Most : ") + strlen(noun) + strlen(where);
        conclusion.name_end = conclusion.name_start + strlen(name);
        conclusion.id = row->id;
        free(noun);
        free(amount);
        free(name);
    }
    rows_destroy(rows);
    return conclusion;
}
