#include "report/figures/metrics.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sim_counts.h"
#include "report/runs/ranks.h"

/* What the simulator's table doesn't name. Any other event is headed as the user typed it. */
static const struct caption {
    const char *name, *heading, *noun;
} captions[] = {
    {"cycles", "CYCLES", "cycles"},       {"dtlb-accesses", NULL, "dTLB accesses"},
    {"dtlb-misses", NULL, "dTLB misses"}, {"itlb-accesses", NULL, "iTLB accesses"},
    {"itlb-misses", NULL, "iTLB misses"}, {"branch-misses", NULL, "branch misses"},
};

/* The error beyond which a percentage, and any other rate, is not shown. */
static const double swamping_points = 0.1, swamping_part = 0.5;

static const struct metric resources[] = {
    {.key = "cpu", .role = "cpu-time", .heading = "CPU", .noun = "CPU time", .kind = METRIC_CPU},
    {.key = "elapsed",
     .role = "time",
     .heading = "ELAPSED",
     .noun = "elapsed time",
     .kind = METRIC_ELAPSED},
    {.key = "memory",
     .role = "rss",
     .heading = "MEMORY",
     .noun = "peak memory",
     .kind = METRIC_MEMORY},
};

static const struct share {
    struct rate rate;
    const char *noun;
} shares[] = {
    {{"work-share", "WORK", RATE_MISS, "work-cost", "estimated-cycles"}, "the work itself"},
    {{"miss-share", "MISSES", RATE_MISS, "miss-cost", "estimated-cycles"}, "cache and TLB misses"},
    {{"branch-share", "BRANCHES", RATE_MISS, "branch-cost", "estimated-cycles"},
     "mispredicted branches"},
    {{"code-share", "CODE", RATE_MISS, "code-cost", "estimated-cycles"}, "fetching instructions"},
    {{"kernel-share", "KERNEL", RATE_MISS, "kernel-cost", "estimated-cycles"},
     "system calls and page faults"},
};

static const struct metric working_set = {.key = "working-set",
                                          .role = "working-set",
                                          .heading = "WORKING SET",
                                          .noun = "working set",
                                          .kind = METRIC_MEMORY,
                                          .of_process = true};
static const struct rate beside_hit = {"beside-others", "BESIDE OTHERS", RATE_HIT, "llc-misses",
                                       "l2-misses"};
static const struct rate beside_cost = {"cost-beside", "COST BESIDE", RATE_RATIO, "miss-cost",
                                        "miss-cost"};
enum { CURVE_METRICS = 3 };

static struct metric *add(struct metrics *metrics, struct metric metric) {
    metric.slot = metrics->slot_count;
    metrics->slot_count += metric.kind == METRIC_RATE ? 2 : 1;
    metrics->items[metrics->count] = metric;
    return &metrics->items[metrics->count++];
}

static struct caption caption_of(const char *name) {
    const struct sim_event *simulated = sim_event_find(name);
    struct caption caption = {name, name, name};
    if (simulated && simulated->heading && strcmp(name, simulated->name) == 0)
        return (struct caption){name, simulated->heading, simulated->noun};
    for (size_t i = 0; i < LENGTH(captions); i++)
        if (strcmp(name, captions[i].name) == 0) caption = captions[i];
    if (!caption.heading) caption.heading = name;
    return caption;
}

static void add_event(struct metrics *metrics, const struct run *run, const struct event *event) {
    const char *role = event->role ? event->role : event->name;
    const struct sim_event *simulated = run_is_simulated(run) ? sim_event_find(role) : NULL;
    struct caption caption = caption_of(event->name);
    add(metrics, (struct metric){.key = event->name,
                                 .role = role,
                                 .heading = caption.heading,
                                 .noun = caption.noun,
                                 .is_clock = strcasestr(event->name, "-clock") != NULL,
                                 .is_miss = event_counts_misses(event->name, event->role),
                                 .is_cost = sim_event_traits(role) & SIM_IN_CYCLES,
                                 .of_cpu_model = simulated && !(simulated->traits & SIM_IN_LRU),
                                 .of_breakdown = simulated && simulated->traits & SIM_IN_BREAKDOWN,
                                 .kind = METRIC_COUNT});
}

static const struct metric *event_with_role(const struct metrics *metrics, const char *role) {
    for (size_t i = 0; i < metrics->event_count; i++)
        if (strcmp(metrics->items[i].role, role) == 0) return &metrics->items[i];
    return NULL;
}

static struct metric *add_rate(struct metrics *metrics, const struct rate *rate) {
    const struct metric *part = event_with_role(metrics, rate->part);
    const struct metric *whole = event_with_role(metrics, rate->whole);
    if (!part || !whole) return NULL;
    return add(metrics, (struct metric){.key = rate->name,
                                        .role = rate->name,
                                        .heading = rate->heading,
                                        .noun = rate->heading,
                                        .kind = METRIC_RATE,
                                        .of_cpu_model = part->of_cpu_model || whole->of_cpu_model,
                                        .of_breakdown = part->of_breakdown || whole->of_breakdown,
                                        .rate = rate,
                                        .part = part->slot,
                                        .whole = whole->slot});
}

static void add_shares(struct metrics *metrics) {
    for (size_t i = 0; i < LENGTH(shares); i++) {
        struct metric *share = add_rate(metrics, &shares[i].rate);
        if (!share) continue;
        share->is_share = true;
        share->noun = shares[i].noun;
    }
}

static void add_curve_metrics(struct metrics *metrics) {
    size_t count = metrics->count;
    metrics->working_set = add(metrics, working_set);
    struct metric *hit = add_rate(metrics, &beside_hit), *cost = add_rate(metrics, &beside_cost);
    if (hit) hit->of_process = true;
    if (cost) cost->of_process = cost->is_factor = true;
    metrics->beside_hit = hit;
    metrics->beside_cost = cost;
    metrics->curves_end = metrics->items + metrics->count;
    metrics->count = count;
}

static const struct metric *choose_lead(const struct metrics *metrics) {
    if (metrics->cycles) return metrics->cycles;
    const struct metric *lead =
        metrics->cost ? metrics->cost : event_with_role(metrics, "l1d-misses");
    for (size_t i = 0; !lead && i < metrics->event_count; i++)
        if (metrics->items[i].is_miss) lead = &metrics->items[i];
    return lead ? lead : &metrics->items[0];
}

static const struct metric *rate_named(const struct metrics *metrics, const char *name) {
    for (const struct metric *rate = metrics->rates; rate < metrics->end; rate++)
        if (strcmp(rate->key, name) == 0) return rate;
    return NULL;
}

struct metrics *metrics_create(const struct run *run) {
    struct metrics *metrics = xcalloc(1, sizeof *metrics);
    metrics->items =
        xcalloc(run->event_count + LENGTH(resources) + rate_count + LENGTH(shares) + CURVE_METRICS,
                sizeof *metrics->items);
    metrics->event_count = run->event_count;
    for (size_t i = 0; i < run->event_count; i++) add_event(metrics, run, &run->events[i]);
    metrics->cpu = add(metrics, resources[METRIC_CPU]);
    metrics->elapsed = add(metrics, resources[METRIC_ELAPSED]);
    metrics->memory = add(metrics, resources[METRIC_MEMORY]);
    for (size_t i = 0; i < rate_count; i++) add_rate(metrics, &rates[i]);
    add_shares(metrics);
    metrics->rates = metrics->memory + 1;
    metrics->end = metrics->items + metrics->count;
    metrics->curves_end = metrics->end;
    if (run_is_simulated(run)) add_curve_metrics(metrics);
    metrics->cycles = event_with_role(metrics, "estimated-cycles");
    if (!metrics->cycles && run->breakdown) metrics->cycles = event_with_role(metrics, "cycles");
    metrics->miss_cost = event_with_role(metrics, "miss-cost");
    metrics->cost =
        metrics->miss_cost ? metrics->miss_cost : event_with_role(metrics, "memory-cost");
    metrics->lead = choose_lead(metrics);
    metrics->l1d_hit = rate_named(metrics, "l1d-hit");
    metrics->versus = rate_named(metrics, metrics->miss_cost ? "miss-cost-pki" : "cost-pki");
    if (!metrics->versus) metrics->versus = metrics->l1d_hit;
    return metrics;
}

void metrics_destroy(struct metrics *metrics) {
    if (metrics) free(metrics->items);
    free(metrics);
}

bool metrics_same_name(const char *a, const char *b) {
    static const char ignored[] = " \t\r\n_-";
    for (;; a++, b++) {
        a += strspn(a, ignored);
        b += strspn(b, ignored);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
        if (!*a) return true;
    }
}

const struct metric *metrics_find(const struct metrics *metrics, const char *name) {
    for (const struct metric *metric = metrics->items; metric < metrics->curves_end; metric++)
        if (metrics_same_name(name, metric->key)) return metric;
    for (const struct metric *metric = metrics->items; metric < metrics->curves_end; metric++)
        if (metrics_same_name(name, metric->role) || metrics_same_name(name, metric->heading))
            return metric;
    return NULL;
}

bool metric_adds_up(const struct metric *metric) {
    return metric->kind == METRIC_COUNT || metric->kind == METRIC_CPU;
}

bool metric_is_percentage(const struct metric *metric) {
    return metric->rate && (metric->rate->kind == RATE_HIT || metric->rate->kind == RATE_MISS);
}

const char *metric_cycles_phrase(const struct metric *cost) {
    static const char *const phrases[][2] = {
        {"miss-cost", "lost to cache and TLB misses"},
        {"estimated-cycles", "that the work takes in all"},
        {"work-cost", "that the instructions take if nothing misses"},
        {"branch-cost", "lost to mispredicted branches"},
        {"code-cost", "spent waiting for instructions"},
        {"kernel-cost", "spent in system calls and page faults"},
    };
    for (size_t i = 0; i < LENGTH(phrases); i++)
        if (strcmp(cost->role, phrases[i][0]) == 0) return phrases[i][1];
    return "spent on data accesses";
}

struct value metric_value(const struct metric *metric, const struct count *tally) {
    struct count part = tally[metric->slot];
    struct value value = {.number = NAN, .state = part.state};
    if (!count_known(part)) return value;
    value.number = (double)part.value;
    value.error = count_error(part);
    if (metric->kind != METRIC_RATE) return value;

    struct count whole = tally[metric->slot + 1];
    bool percentage = metric_is_percentage(metric);
    value.number = rate_value(metric->rate, part.value, whole.value);
    if (whole.state > part.state) value.state = whole.state;
    value.impossible = percentage && part.value > whole.value;
    value.few = whole.value < METRIC_FEW;
    if (value.error == 0 && count_error(whole) == 0) return value;

    double ratio = (double)part.value / (double)whole.value;
    value.error = (value.error + ratio * count_error(whole)) / (double)whole.value;
    if (metric->rate->kind == RATE_PER_THOUSAND) value.error *= 1000;
    value.swamped = !(value.error <= (percentage ? swamping_points : swamping_part * value.number));
    return value;
}

struct count *tally_create(const struct metrics *metrics) {
    return xcalloc(metrics->slot_count, sizeof(struct count));
}

void tally_clear(const struct metrics *metrics, struct count *tally) {
    memset(tally, 0, metrics->slot_count * sizeof *tally);
}

static void add_to_slot(const struct metrics *metrics, struct count *tally, size_t slot,
                        struct count part) {
    uint64_t largest = part.value > tally[slot].value ? part.value : tally[slot].value;
    count_add(&tally[slot], part);
    if (slot == metrics->elapsed->slot || slot == metrics->memory->slot ||
        (metrics->working_set && slot == metrics->working_set->slot))
        tally[slot].value = largest;
}

void tally_add(const struct metrics *metrics, struct count *tally, const struct count *other) {
    for (size_t slot = 0; slot < metrics->slot_count; slot++)
        add_to_slot(metrics, tally, slot, other[slot]);
}

static void add_pair(struct count *halves, struct count part, struct count whole) {
    if (!count_known(part)) whole = part;
    if (!count_known(whole)) part = whole;
    count_add(&halves[0], part);
    count_add(&halves[1], whole);
}

static void add_halves(const struct metrics *metrics, struct count *tally,
                       const struct count *counts) {
    for (const struct metric *rate = metrics->rates; rate < metrics->end; rate++)
        add_pair(&tally[rate->slot], counts[rate->part], counts[rate->whole]);
}

void tally_add_counts(const struct metrics *metrics, struct count *tally,
                      const struct count *counts) {
    counts_add(tally, counts, metrics->event_count);
    add_halves(metrics, tally, counts);
}

static struct count measured(int64_t value) {
    if (value == NOT_MEASURED) return (struct count){.state = COUNT_NOT_COUNTED};
    return (struct count){.value = (uint64_t)value, .state = COUNT_EXACT};
}

void tally_add_thread(const struct metrics *metrics, struct count *tally,
                      const struct thread *thread) {
    tally_add_counts(metrics, tally, thread->own);
    if (thread->cpu_ns != NOT_MEASURED)
        count_add(&tally[metrics->cpu->slot], measured(thread->cpu_ns));
}

void tally_add_active(const struct metrics *metrics, struct count *tally,
                      const struct interval_process *active) {
    tally_add_counts(metrics, tally, active->own);
    count_add(&tally[metrics->cpu->slot], measured(active->cpu_ns));
}

/* A rate sums only the processes or CPUs that have both its counts, so it can't use the totals. */
void tally_add_interval(const struct metrics *metrics, struct count *tally,
                        const struct interval *interval) {
    counts_add(tally, interval->totals, metrics->event_count);
    for (size_t i = 0; i < interval->process_count; i++) {
        add_halves(metrics, tally, interval->processes[i].own);
        count_add(&tally[metrics->cpu->slot], measured(interval->processes[i].cpu_ns));
    }
    for (size_t i = 0; i < interval->cpu_count; i++)
        add_halves(metrics, tally, interval->cpus[i].totals);
    /* A process that was not counted is not listed, but makes the totals partial. Adding the
     * totals' state with a value of 0 makes the rates partial too. */
    struct count rest[MAX_EVENTS];
    bool listed = interval->process_count || interval->cpu_count;
    for (size_t i = 0; i < metrics->event_count; i++) {
        rest[i] = interval->totals[i];
        if (listed) rest[i].value = 0;
    }
    add_halves(metrics, tally, rest);
}

static void add_from_curve(const struct metrics *metrics, struct count *tally,
                           const struct process *process) {
    const struct metric *hit = metrics->beside_hit, *cost = metrics->beside_cost;
    const struct count *beside = process->beside_others;
    if (metrics->working_set && process->curve_count)
        add_to_slot(metrics, tally, metrics->working_set->slot,
                    measured((int64_t)(process->working_set_bytes / 1024)));
    if (beside && hit) add_pair(&tally[hit->slot], beside[hit->part], beside[hit->whole]);
    if (beside && cost) add_pair(&tally[cost->slot], beside[cost->part], process->own[cost->whole]);
}

void tally_add_process(const struct metrics *metrics, struct count *tally,
                       const struct process *process) {
    tally_add_counts(metrics, tally, process->own);
    if (ranks_is_branch(process)) return;
    add_from_curve(metrics, tally, process);
    uint64_t elapsed_ns =
        process->end_ns > process->start_ns ? process->end_ns - process->start_ns : 0;
    add_to_slot(metrics, tally, metrics->cpu->slot, measured(process->cpu_ns));
    add_to_slot(metrics, tally, metrics->elapsed->slot, measured((int64_t)elapsed_ns));
    add_to_slot(metrics, tally, metrics->memory->slot, measured(process->max_rss_kib));
}

void tally_add_run(const struct metrics *metrics, struct count *tally, const struct run *run) {
    for (size_t i = 0; i < run->process_count; i++)
        tally_add_process(metrics, tally, run->processes[i]);
    if (run->scope == SCOPE_TREE) return;
    for (size_t i = 0; i < run->cpu_count; i++)
        tally_add_counts(metrics, tally, run->cpus[i].totals);
    if (run->cpu_count == 0) tally_add_counts(metrics, tally, run->totals);
}
