#include "report/table/columns.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/labels/label.h"
#include "report/runs/distinct_args.h"

/* If most default events were counted, the table shows their hit rates, and hides the accesses and
 * misses unless the terminal is wide. */
static const struct default_event {
    const char *name;
    bool shown, after_rates;
    enum importance importance;
} default_events[] = {
    {"instructions", true, false, SHOW_BACKGROUND}, {"l1d-accesses", false, true, SHOW_IF_ROOMY},
    {"l1d-misses", true, true, SHOW_IF_ROOMY},      {"l2-accesses", false, true, SHOW_IF_ROOMY},
    {"l2-misses", true, true, SHOW_IF_ROOMY},       {"llc-accesses", false, true, SHOW_IF_ROOMY},
    {"llc-misses", true, true, SHOW_IF_ROOMY},
};
enum { MOST_OF_THE_DEFAULT_SET = 5, MOST_OF_THE_CPU_MODEL = 5 };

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

struct choice {
    const struct row_figures *summary;
    enum subject subject;
    struct column sort; /* its heading is NULL if there is none */
    const struct metric *lead;
    bool compact;         /* most of the default set was counted */
    bool whole_cpu_model; /* and so were most events that --sim-model=cpu adds to that set */
    struct column *columns;
    size_t count;
};

static bool has_counts(const struct row_figures *summary, enum subject subject) {
    bool of_processes = subject == SUBJECT_PROCESSES || subject == SUBJECT_PROGRAMS;
    return summary->first->event_count && (!of_processes || summary->first->scope == SCOPE_TREE);
}

const struct metric *columns_lead(const struct row_figures *summary, enum subject subject) {
    return has_counts(summary, subject) ? summary->metrics->lead : summary->metrics->cpu;
}

static struct column of_kind(const struct row_figures *summary, enum subject subject,
                             enum column_kind kind) {
    bool of_cpus = subject == SUBJECT_CPUS ||
                   (subject == SUBJECT_INTERVAL && summary->first->scope != SCOPE_TREE);
    const char *heading = kind == COLUMN_NUMBER && of_cpus ? "CPU" : kinds[kind].heading;
    return (struct column){kind, heading, columns_lead(summary, subject), kinds[kind].importance};
}

static bool applies(const struct row_figures *summary, enum subject subject,
                    enum column_kind kind) {
    if (kind == COLUMN_VS_PARENT)
        return subject == SUBJECT_PROCESSES && has_counts(summary, subject) &&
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
    for (enum column_kind kind = COLUMN_SHARE; kind < LENGTH(kinds); kind++)
        if (applies(summary, subject, kind)) words_add(&keys, ", ", kinds[kind].key);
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
        if (!named || !applies(summary, subject, kind)) continue;
        *column = of_kind(summary, subject, kind);
        return true;
    }
    return refuse_key(summary, subject, key, error);
}

static bool was_counted(const struct row_figures *summary, enum subject subject,
                        const struct metric *metric) {
    if (metric->kind >= METRIC_COUNT && !has_counts(summary, subject)) return false;
    return count_known((struct count){.state = sums_mean(summary, summary->total, metric).state});
}

bool columns_sort_key(const struct row_figures *summary, enum subject subject,
                      const struct view *view, struct column *column) {
    struct column found;
    if (!view->sort || !columns_find(summary, subject, view->sort, &found, &(struct error){0}))
        return false;
    if (found.kind == COLUMN_METRIC && !was_counted(summary, subject, found.metric)) return false;
    if (found.kind == COLUMN_SPREAD && summary->repeats->count == 1) return false;
    *column = found;
    return true;
}

const struct metric *columns_lead_of_view(const struct row_figures *summary, enum subject subject,
                                          const struct view *view) {
    struct column key;
    if (!columns_sort_key(summary, subject, view, &key)) return columns_lead(summary, subject);
    const struct metric *metric = key.metric;
    if (metric->rate)
        return &summary->metrics
                    ->items[metric->rate->kind == RATE_RATIO ? metric->whole : metric->part];
    return metric_adds_up(metric) ? metric : columns_lead(summary, subject);
}

static bool is_sort_key(const struct choice *choice, enum column_kind kind,
                        const struct metric *metric) {
    return choice->sort.heading && choice->sort.kind == kind && choice->sort.metric == metric;
}

static void add(struct choice *choice, struct column column) {
    if (is_sort_key(choice, column.kind, column.metric)) column.importance = SHOW_ALWAYS;
    *APPEND(choice->columns, choice->count) = column;
}

static void add_kind(struct choice *choice, enum column_kind kind) {
    if (!applies(choice->summary, choice->subject, kind)) return;
    struct column column = of_kind(choice->summary, choice->subject, kind);
    column.metric = choice->lead;
    add(choice, column);
}

static void add_metric(struct choice *choice, const struct metric *metric,
                       enum importance importance) {
    bool lead = metric == choice->lead;
    if (metric == columns_lead(choice->summary, choice->subject))
        importance = MAX(importance, SHOW_COMPARISON);
    add(choice,
        (struct column){COLUMN_METRIC, metric->heading, metric, lead ? SHOW_ALWAYS : importance});
    if (!lead || choice->subject == SUBJECT_INTERVAL) return;
    if (choice->summary->repeats->count > 1) add_kind(choice, COLUMN_SPREAD);
    if (choice->subject != SUBJECT_CPUS || choice->summary->first->cpu_count)
        add_kind(choice, COLUMN_SHARE);
}

/* One cost stands for the cpu model's figures, unless the user picked among them or sorts by one.
 */
static bool is_left_out(const struct choice *choice, const struct metric *metric) {
    return choice->whole_cpu_model && metric->of_cpu_model &&
           metric != choice->summary->metrics->cost && metric != choice->lead &&
           !is_sort_key(choice, COLUMN_METRIC, metric);
}

static const struct default_event *as_default(const char *name) {
    for (size_t i = 0; i < LENGTH(default_events); i++)
        if (strcmp(name, default_events[i].name) == 0) return &default_events[i];
    return NULL;
}

static void add_events(struct choice *choice, bool after_rates) {
    const struct metrics *metrics = choice->summary->metrics;
    for (const struct metric *event = metrics->items; event < metrics->cpu; event++) {
        struct default_event how = {event->key, !is_left_out(choice, event),
                                    choice->compact && event->of_cpu_model, SHOW_ASKED_FOR};
        if (choice->compact && as_default(event->key)) how = *as_default(event->key);
        if ((how.shown || event == choice->lead) && how.after_rates == after_rates)
            add_metric(choice, event, how.importance);
    }
}

static void add_rates(struct choice *choice) {
    const struct metrics *metrics = choice->summary->metrics;
    for (const struct metric *rate = metrics->rates; rate < metrics->end; rate++) {
        enum importance importance = SHOW_ASKED_FOR;
        if (rate->rate->kind == RATE_PER_THOUSAND)
            importance = choice->compact && (as_default(rate->rate->part) || rate->of_cpu_model)
                             ? SHOW_IF_ROOMY
                             : SHOW_BACKGROUND;
        if (!is_left_out(choice, rate)) add_metric(choice, rate, importance);
    }
}

/* A simulated process has no CPU time or memory of its own. */
static void add_resource(struct choice *choice, const struct metric *metric,
                         enum importance importance) {
    if (was_counted(choice->summary, choice->subject, metric) || metric == choice->lead)
        add_metric(choice, metric, importance);
}

/* Moves the columns that only a wide terminal gets to the right of the usual ones. */
static void move_extras_right(struct choice *choice) {
    for (size_t i = choice->count, end = choice->count; i-- > 0;) {
        struct column column = choice->columns[i];
        if (column.importance != SHOW_IF_ROOMY || column.metric->kind < METRIC_COUNT) continue;
        memmove(&choice->columns[i], &choice->columns[i + 1], (--end - i) * sizeof column);
        choice->columns[end] = column;
    }
}

struct column *columns_choose(const struct row_figures *summary, enum subject subject,
                              const struct view *view) {
    struct choice choice = {.summary = summary,
                            .subject = subject,
                            .lead = columns_lead_of_view(summary, subject, view)};
    columns_sort_key(summary, subject, view, &choice.sort);
    size_t defaults = 0, of_cpu_model = 0;
    for (const struct metric *event = summary->metrics->items; event < summary->metrics->cpu;
         event++) {
        defaults += as_default(event->key) != NULL;
        of_cpu_model += event->of_cpu_model;
    }
    choice.compact = defaults >= MOST_OF_THE_DEFAULT_SET;
    choice.whole_cpu_model = choice.compact && of_cpu_model >= MOST_OF_THE_CPU_MODEL;

    bool of_programs =
        subject == SUBJECT_PROGRAMS ||
        (subject == SUBJECT_INTERVAL && view->by_program && summary->first->scope == SCOPE_TREE);
    add(&choice, of_kind(summary, subject, of_programs ? COLUMN_PROCESSES : COLUMN_NUMBER));
    if (subject != SUBJECT_CPUS) add_resource(&choice, summary->metrics->cpu, SHOW_TIME);
    if (subject == SUBJECT_PROCESSES || subject == SUBJECT_PROGRAMS) {
        enum importance importance = has_counts(summary, subject) ? SHOW_IF_ROOMY : SHOW_TIME;
        add_resource(&choice, summary->metrics->elapsed, importance);
        add_resource(&choice, summary->metrics->memory, importance);
    }
    if (has_counts(summary, subject)) {
        add_events(&choice, false);
        add_rates(&choice);
        add_events(&choice, true);
    }
    if (summary->repeats->tree->process_count > 1 || view->threads || view->execs)
        add_kind(&choice, COLUMN_VS_PARENT);
    move_extras_right(&choice);
    *APPEND(choice.columns, choice.count) = (struct column){0};
    return choice.columns;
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
    return column->kind == COLUMN_NUMBER ||
           (rate && (rate->kind == RATE_HIT || rate->kind == RATE_RATIO));
}

struct rank_key column_rank_key(const struct row_figures *summary, const struct column *column,
                                const struct figures *figures, const struct args *args,
                                size_t index) {
    if (column->kind == COLUMN_COMMAND) return (struct rank_key){.args = args, .index = index};
    struct value value = column_value(summary, column, figures);
    if (!isfinite(value.number)) return (struct rank_key){.class = 2, .index = index};
    return (struct rank_key){.class = value.few || value.impossible,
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
