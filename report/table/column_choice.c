/* Which of a run's figures get a column, in what order, and which of them a narrow terminal loses.
 */
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/table/columns.h"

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

/* A run that was made to answer one question shows these in place of the usual columns. Each list
 * ends with a NULL role. */
static const struct pick {
    const char *role;
    enum importance importance;
} estimated_breakdown[] =
    {
        {"instructions", SHOW_BACKGROUND}, {"estimated-cycles", SHOW_ALWAYS},
        {"estimated-ipc", SHOW_ALWAYS},    {"work-share", SHOW_ALWAYS},
        {"miss-share", SHOW_ALWAYS},       {"branch-share", SHOW_ALWAYS},
        {"code-share", SHOW_ALWAYS},       {"kernel-share", SHOW_ALWAYS},
        {"l1i-hit", SHOW_BACKGROUND},      {"branch-miss-rate", SHOW_BACKGROUND},
        {"l1d-hit", SHOW_IF_ROOMY},        {"l2-hit", SHOW_IF_ROOMY},
        {"llc-hit", SHOW_IF_ROOMY},        {0},
},
  measured_breakdown[] =
      {
          {"instructions", SHOW_BACKGROUND},
          {"cycles", SHOW_ALWAYS},
          {"ipc", SHOW_ALWAYS},
          {"branch-miss-rate", SHOW_ASKED_FOR},
          {"l1i-mpki", SHOW_ASKED_FOR},
          {"l1i-hit", SHOW_BACKGROUND},
          {"l1d-hit", SHOW_COMPARISON},
          {"l2-hit", SHOW_COMPARISON},
          {"llc-hit", SHOW_COMPARISON},
          {0},
},
  contention[] = {
      {"working-set", SHOW_ASKED_FOR},
      {"l2-hit", SHOW_BACKGROUND},
      {"llc-hit", SHOW_ASKED_FOR},
      {"beside-others", SHOW_ALWAYS},
      {"miss-cost", SHOW_COMPARISON},
      {"cost-beside", SHOW_ALWAYS},
      {0},
};

struct choice {
    const struct row_figures *summary;
    enum subject subject;
    struct column sort; /* its heading is NULL if there is none */
    const struct metric *lead;
    bool compact;         /* most of the default set was counted */
    bool whole_cpu_model; /* and so were most events that --sim-model=cpu adds to that set */
    bool breakdown;
    struct column *columns;
    size_t count;
};

static bool is_sort_key(const struct choice *choice, enum column_kind kind,
                        const struct metric *metric) {
    return choice->sort.heading && choice->sort.kind == kind && choice->sort.metric == metric;
}

static void add(struct choice *choice, struct column column) {
    if (is_sort_key(choice, column.kind, column.metric)) column.importance = SHOW_ALWAYS;
    *APPEND(choice->columns, choice->count) = column;
}

static void add_kind(struct choice *choice, enum column_kind kind) {
    if (!column_applies(choice->summary, choice->subject, kind)) return;
    struct column column = column_of_kind(choice->summary, choice->subject, kind);
    column.metric = choice->lead;
    add(choice, column);
}

static bool has_column(const struct choice *choice, const struct metric *metric) {
    for (size_t i = 0; i < choice->count; i++)
        if (choice->columns[i].kind == COLUMN_METRIC && choice->columns[i].metric == metric)
            return true;
    return false;
}

static void add_metric(struct choice *choice, const struct metric *metric,
                       enum importance importance) {
    if (has_column(choice, metric)) return;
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
    if (metric->is_share) return !is_sort_key(choice, COLUMN_METRIC, metric);
    return choice->whole_cpu_model && metric->of_cpu_model && !metric->of_breakdown &&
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
    if (column_was_counted(choice->summary, choice->subject, metric) || metric == choice->lead)
        add_metric(choice, metric, importance);
}

static void add_picks(struct choice *choice, const struct pick *pick) {
    for (; pick->role; pick++) {
        const struct metric *metric = metrics_find(choice->summary->metrics, pick->role);
        if (!metric) continue;
        if (metric->of_process)
            add_resource(choice, metric, pick->importance);
        else
            add_metric(choice, metric, pick->importance);
    }
}

static bool is_behind_a_rate(const struct choice *choice, const struct metric *event) {
    for (size_t i = 0; i < choice->count; i++) {
        const struct metric *metric = choice->columns[i].metric;
        if (metric->rate && (metric->part == event->slot || metric->whole == event->slot))
            return true;
    }
    return false;
}

/* After picks: the columns that rows are ranked by, and events that only -e can have added. */
static void add_asked_for(struct choice *choice) {
    const struct metrics *metrics = choice->summary->metrics;
    add_metric(choice, choice->lead, SHOW_ALWAYS);
    if (choice->sort.heading && choice->sort.kind == COLUMN_METRIC)
        add_metric(choice, choice->sort.metric, SHOW_ALWAYS);
    for (const struct metric *event = metrics->items; event < metrics->cpu; event++) {
        bool usual = event->of_breakdown   ? choice->breakdown
                     : event->of_cpu_model ? choice->whole_cpu_model
                                           : choice->compact && as_default(event->key);
        if (!usual && !is_behind_a_rate(choice, event)) add_metric(choice, event, SHOW_ASKED_FOR);
    }
}

/* Returns whether they are the usual columns. */
static bool add_counts(struct choice *choice) {
    const struct metrics *metrics = choice->summary->metrics;
    bool contends = metrics->beside_hit &&
                    column_was_counted(choice->summary, choice->subject, metrics->beside_hit);
    if (metrics->working_set && !contends)
        add_resource(choice, metrics->working_set, SHOW_ASKED_FOR);
    if (!choice->breakdown && !contends) {
        add_events(choice, false);
        add_rates(choice);
        add_events(choice, true);
        return true;
    }
    if (choice->breakdown)
        add_picks(choice, run_is_simulated(choice->summary->first) ? estimated_breakdown
                                                                   : measured_breakdown);
    if (contends) add_picks(choice, contention);
    add_asked_for(choice);
    return false;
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
                            .breakdown = view->breakdown || summary->first->breakdown,
                            .lead = columns_lead_of_view(summary, subject, view)};
    columns_sort_key(summary, subject, view, &choice.sort);
    size_t defaults = 0, of_cpu_model = 0;
    for (const struct metric *event = summary->metrics->items; event < summary->metrics->cpu;
         event++) {
        defaults += as_default(event->key) != NULL;
        of_cpu_model += event->of_cpu_model && !event->of_breakdown;
    }
    choice.compact = defaults >= MOST_OF_THE_DEFAULT_SET;
    choice.whole_cpu_model = choice.compact && of_cpu_model >= MOST_OF_THE_CPU_MODEL;

    bool of_programs =
        subject == SUBJECT_PROGRAMS ||
        (subject == SUBJECT_INTERVAL && view->by_program && summary->first->scope == SCOPE_TREE);
    add(&choice, column_of_kind(summary, subject, of_programs ? COLUMN_PROCESSES : COLUMN_NUMBER));
    if (subject != SUBJECT_CPUS) add_resource(&choice, summary->metrics->cpu, SHOW_TIME);
    if (subject == SUBJECT_PROCESSES || subject == SUBJECT_PROGRAMS) {
        enum importance importance =
            columns_have_counts(summary, subject) ? SHOW_IF_ROOMY : SHOW_TIME;
        add_resource(&choice, summary->metrics->elapsed, importance);
        add_resource(&choice, summary->metrics->memory, importance);
    }
    bool usual = !columns_have_counts(summary, subject) || add_counts(&choice);
    if ((usual || is_sort_key(&choice, COLUMN_VS_PARENT, choice.lead)) &&
        (summary->repeats->tree->process_count > 1 || view->threads || view->execs))
        add_kind(&choice, COLUMN_VS_PARENT);
    move_extras_right(&choice);
    *APPEND(choice.columns, choice.count) = (struct column){0};
    return choice.columns;
}
