#include "report/rows/conclusion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/critical_path.h"
#include "report/figures/quantity.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/rows.h"
#include "report/runs/ranks.h"

static const double small_part = 0.1;
static const double best_ipc = 4; /* instructions in a cycle, if nothing holds them up */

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
    char *group = distinct_labels_group(tree->processes[row->id]);
    char *program = label_fit(group, CONCLUSION_NAME_WIDTH, charset);
    free(group);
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

/* Roughly how long a process would take natively. A simulated one has no CPU time, and its clock
 * time is inflated, so each instruction stands for a nanosecond. Failing both, it is taken to have
 * worked whenever it had no live child. */
static double native_ns(const struct metrics *metrics, const struct process *process,
                        uint64_t childless_ns) {
    const struct metric *instructions = metrics_find(metrics, "instructions");
    if (process->cpu_ns != NOT_MEASURED) return (double)process->cpu_ns;
    if (instructions && process->own[instructions->slot].state == COUNT_EXACT)
        return (double)process->own[instructions->slot].value;
    return (double)childless_ns;
}

static bool is_mostly_uncounted(const struct row_figures *summary, const struct metric *metric) {
    const struct run *run = summary->first;
    if (metric->kind != METRIC_COUNT ||
        sums_mean(summary, summary->total, metric).state != COUNT_PARTIAL)
        return false;
    struct critical_path path = critical_path_find(run);
    double counted_ns = 0, uncounted_ns = 0;
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        /* A count that is partial for another reason, such as throttling, is still mostly there. */
        bool left_out = process->own[metric->slot].state == COUNT_NOT_COUNTED ||
                        process->flags & PROCESS_NOT_SIMULATED;
        *(left_out ? &uncounted_ns : &counted_ns) +=
            native_ns(summary->metrics, process, path.childless_ns[id]);
    }
    critical_path_destroy(&path);
    return uncounted_ns > counted_ns;
}

/* The most that misses can be of the cycles, since the instructions take time too. */
static double share_of_misses(const struct row_figures *summary) {
    const struct metric *instructions = metrics_find(summary->metrics, "instructions");
    if (!summary->metrics->miss_cost || !instructions) return NAN;
    double misses = sums_mean(summary, summary->total, summary->metrics->miss_cost).number;
    return misses / (misses + sums_mean(summary, summary->total, instructions).number / best_ipc);
}

static char *largest_share(const struct row_figures *summary) {
    const struct metric *largest = NULL;
    double most = 0, sum = 0;
    for (const struct metric *rate = summary->metrics->rates; rate < summary->metrics->end;
         rate++) {
        double share = rate->is_share ? sums_mean(summary, summary->total, rate).number : 0;
        sum += share;
        if (share > most) most = share, largest = rate;
    }
    /* With -e, a part that was not counted could be larger. */
    if (!largest || !(most > 1 - sum)) return NULL;
    return xasprintf("The largest part of the cycles, an estimated %s, goes to %s.",
                     quantity_whole_percent(most).text, largest->noun);
}

char *conclusion_caveat(const struct row_figures *summary, const struct view *view) {
    if (is_mostly_uncounted(summary, ranked_by(summary, view)))
        return summary->repeats->tree->process_count < 2
                   ? NULL
                   : xstrdup("No process is named as the costliest, since most of the run was not "
                             "counted.");
    if (summary->metrics->cycles) return largest_share(summary);
    double misses = share_of_misses(summary);
    if (!(misses < small_part)) return NULL;
    return xasprintf(
        "Misses are a small part of the work here: an estimated %s of the cycles at most.%s",
        quantity_whole_percent(misses).text,
        run_has_translator(summary->first) ? " --breakdown shows where the rest goes." : "");
}

struct conclusion conclusion_of(const struct row_figures *summary, const struct view *view,
                                enum charset charset) {
    struct conclusion conclusion = {0};
    if (summary->repeats->tree->process_count < 2) return conclusion;
    const struct metric *metric = ranked_by(summary, view);
    if (is_mostly_uncounted(summary, metric)) return conclusion;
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
