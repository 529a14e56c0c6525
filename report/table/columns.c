#include "report/table/columns.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/labels/label.h"
#include "report/runs/distinct_args.h"

static const struct {
    const char *key, *heading;
    enum importance importance;
} kinds[] = {
    [COLUMN_SHARE] = {"share", "SHARE", SHOW_SHARE},
    [COLUMN_SPREAD] = {"spread", "SPREAD", SHOW_ASKED_FOR},
    [COLUMN_VS_PARENT] = {"vs-parent", "VS PARENT", SHOW_COMPARISON},
    [COLUMN_NUMBER] = {"pid", "PID", SHOW_ALWAYS},
    [COLUMN_PROCESSES] = {"processes", "PROCS", SHOW_ALWAYS},
    [COLUMN_COMMAND] = {"command", "PROGRAM", SHOW_ALWAYS},
};

bool columns_have_counts(const struct row_figures *summary, enum subject subject) {
    bool of_processes = subject == SUBJECT_PROCESSES || subject == SUBJECT_PROGRAMS;
    return summary->first->event_count && (!of_processes || summary->first->scope == SCOPE_TREE);
}

const struct metric *columns_lead(const struct row_figures *summary, enum subject subject) {
    return columns_have_counts(summary, subject) ? summary->metrics->lead : summary->metrics->cpu;
}

struct column column_of_kind(const struct row_figures *summary, enum subject subject,
                             enum column_kind kind) {
    bool of_cpus = subject == SUBJECT_CPUS ||
                   (subject == SUBJECT_INTERVAL && summary->first->scope != SCOPE_TREE);
    const char *heading = kind == COLUMN_NUMBER && of_cpus ? "CPU" : kinds[kind].heading;
    return (struct column){kind, heading, columns_lead(summary, subject), kinds[kind].importance};
}

bool column_applies(const struct row_figures *summary, enum subject subject,
                    enum column_kind kind) {
    if (kind == COLUMN_VS_PARENT)
        return subject == SUBJECT_PROCESSES && columns_have_counts(summary, subject) &&
               summary->metrics->versus;
    if (kind == COLUMN_PROCESSES) return subject == SUBJECT_PROGRAMS;
    return kind != COLUMN_NUMBER || subject != SUBJECT_PROGRAMS;
}

static bool refuse_key(const struct row_figures *summary, enum subject subject, const char *key,
                       struct error *error) {
    error_set(error, EINVAL, "cannot sort by '%.200s': this report has no such column", key);
    char *keys = NULL;
    for (size_t i = 0; i < summary->metrics->count; i++)
        words_add(&keys, ", ", summary->metrics->items[i].key);
    for (const struct metric *metric = summary->metrics->end; metric < summary->metrics->curves_end;
         metric++)
        if (column_was_counted(summary, subject, metric)) words_add(&keys, ", ", metric->key);
    for (enum column_kind kind = COLUMN_SHARE; kind < LENGTH(kinds); kind++)
        if (column_applies(summary, subject, kind)) words_add(&keys, ", ", kinds[kind].key);
    error_remedy(error, "--sort takes %s", keys);
    free(keys);
    return false;
}

bool columns_find(const struct row_figures *summary, enum subject subject, const char *key,
                  struct column *column, struct error *error) {
    const struct metric *metric = metrics_find(summary->metrics, key);
    if (metric) {
        *column = (struct column){COLUMN_METRIC, metric->heading, metric, SHOW_ALWAYS};
        return true;
    }
    for (enum column_kind kind = COLUMN_SHARE; kind < LENGTH(kinds); kind++) {
        bool named =
            metrics_same_name(key, kinds[kind].key) || metrics_same_name(key, kinds[kind].heading);
        if (!named || !column_applies(summary, subject, kind)) continue;
        *column = column_of_kind(summary, subject, kind);
        return true;
    }
    return refuse_key(summary, subject, key, error);
}

bool column_was_counted(const struct row_figures *summary, enum subject subject,
                        const struct metric *metric) {
    if (!summary->total) return false;
    if (metric->kind >= METRIC_COUNT && !columns_have_counts(summary, subject)) return false;
    return count_known((struct count){.state = sums_mean(summary, summary->total, metric).state});
}

bool columns_sort_key(const struct row_figures *summary, enum subject subject,
                      const struct view *view, struct column *column) {
    struct column found;
    if (!view->sort || !columns_find(summary, subject, view->sort, &found, &(struct error){0}))
        return false;
    if (found.kind == COLUMN_METRIC && !column_was_counted(summary, subject, found.metric))
        return false;
    if (found.kind == COLUMN_SPREAD && summary->repeats->count == 1) return false;
    *column = found;
    return true;
}

const struct metric *columns_lead_of_view(const struct row_figures *summary, enum subject subject,
                                          const struct view *view) {
    struct column key;
    if (!columns_sort_key(summary, subject, view, &key)) return columns_lead(summary, subject);
    const struct metric *metric = key.metric;
    if (metric->rate && !metric->of_process)
        return &summary->metrics
                    ->items[metric->rate->kind == RATE_RATIO ? metric->whole : metric->part];
    return metric_adds_up(metric) ? metric : columns_lead(summary, subject);
}

struct value columns_miss_rate(const struct row_figures *summary, const struct count *sums) {
    const struct metric *versus = summary->metrics->versus;
    if (!versus) return (struct value){.number = NAN};
    struct value rate = sums_mean(summary, sums, versus);
    rate.number = versus == summary->metrics->l1d_hit ? 1 - rate.number : rate.number / 1000;
    return rate;
}

/* `state` is that of the counts behind the number, so that an estimate stays marked as one. */
static struct value derived(double number, enum count_state state) {
    if (!isfinite(number)) return (struct value){.number = NAN, .state = COUNT_EMPTY};
    return (struct value){.number = number, .state = state};
}

static struct value share_of(const struct row_figures *summary, const struct count *sums,
                             const struct metric *metric) {
    struct value part = sums_mean(summary, sums, metric);
    return derived(part.number / sums_mean(summary, summary->total, metric).number, part.state);
}

static struct value versus(struct value own, struct value parent) {
    struct value ratio = derived(own.number / parent.number, MAX(own.state, parent.state));
    ratio.swamped = own.swamped || parent.swamped;
    ratio.few = own.few || parent.few;
    ratio.impossible = ratio.state != COUNT_EMPTY && (own.impossible || parent.impossible);
    return ratio;
}

struct value column_value(const struct row_figures *summary, const struct column *column,
                          const struct figures *figures) {
    switch (column->kind) {
    case COLUMN_METRIC: return sums_mean(summary, figures->sums, column->metric);
    case COLUMN_SPREAD:
        return derived(sums_spread(summary, figures->sums, column->metric).relative, COUNT_EXACT);
    case COLUMN_NUMBER:
        if (figures->number == NO_NUMBER) break;
        return derived((double)figures->number, COUNT_EXACT);
    case COLUMN_PROCESSES: return derived((double)figures->processes, COUNT_EXACT);
    case COLUMN_SHARE:
        if (figures->is_total) break;
        return share_of(summary, figures->sums, column->metric);
    case COLUMN_VS_PARENT:
        return versus(columns_miss_rate(summary, figures->sums), figures->parent_miss_rate);
    case COLUMN_COMMAND: break;
    }
    return derived(NAN, COUNT_EMPTY);
}

static bool lowest_leads(const struct column *column) {
    const struct rate *rate = column->kind == COLUMN_METRIC ? column->metric->rate : NULL;
    return column->kind == COLUMN_NUMBER || (rate && !column->metric->is_factor &&
                                             (rate->kind == RATE_HIT || rate->kind == RATE_RATIO));
}

struct rank_key column_rank_key(const struct row_figures *summary, const struct column *column,
                                const struct figures *figures, const struct args *args,
                                size_t index) {
    if (column->kind == COLUMN_COMMAND) return (struct rank_key){.args = args, .index = index};
    struct value value = column_value(summary, column, figures);
    if (!isfinite(value.number)) return (struct rank_key){.class = 2, .index = index};
    return (struct rank_key){.class = value.few || value.impossible || value.swamped,
                             .key = lowest_leads(column) ? value.number : -value.number,
                             .index = index};
}

static int compare_commands(const struct args *a, const struct args *b) {
    const char *x = args_first(a), *y = args_first(b);
    int order = strcmp(distinct_args_program(a), distinct_args_program(b));
    while (!order && x && y) {
        x = args_next(a, x);
        y = args_next(b, y);
        if (x && y) order = strcmp(x, y);
    }
    return order ? order : (x != NULL) - (y != NULL);
}

static int compare_rank_keys(const void *left, const void *right) {
    const struct rank_key *a = left, *b = right;
    if (a->class != b->class) return a->class - b->class;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    int order = a->args && b->args ? compare_commands(a->args, b->args) : 0;
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void rank_keys_sort(struct rank_key *keys, size_t count) {
    if (count) qsort(keys, count, sizeof *keys, compare_rank_keys);
}
