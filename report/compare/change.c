#include "report/compare/change.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/sim_counts.h"

/* Two single runs give no spread, so their noise is a stated allowance: a part of the larger
 * figure, plus square roots of it and an amount, which matter only to small figures. */
struct allowance {
    double part, roots, amount;
};

static const struct allowance steady_count = {.part = 0.02, .roots = 10};
static const struct allowance other_count = {.part = 0.15, .roots = 10};
static const struct allowance time_ns = {.part = 0.25, .amount = 20e6};
static const struct allowance memory_kib = {.part = 0.10, .amount = 1024};

/* A floor for the measured noise. If repeats agreed exactly, one more event would be a change. */
static const double least_part_of_allowance = 0.1;

static double allowance_for(const struct comparison *comparison, const struct metric *metric,
                            double size) {
    const struct allowance *allowance = &other_count;
    if (metric->kind == METRIC_MEMORY)
        allowance = &memory_kib;
    else if (metric->kind == METRIC_CPU || metric->kind == METRIC_ELAPSED || metric->is_clock)
        allowance = &time_ns;
    else if (comparison->simulated || strcmp(metric->role, "instructions") == 0)
        allowance = &steady_count;
    return allowance->part * size + allowance->roots * sqrt(size) + allowance->amount;
}

/* Student's t for 99%, two-sided. One degree of freedom is given the value of two, since its own,
 * 63.7, would hide any change. Beyond the table, the formula is within 1%. */
static double student_t(size_t freedom) {
    static const double table[] = {9.925, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355};
    return freedom <= LENGTH(table) ? table[freedom - 1] : 2.576 + 4.92 / ((double)freedom - 1.7);
}

/* The margin of the difference of two means, from their pooled variance. */
double change_noise_given(const struct comparison *comparison, double allowance,
                          const double deviations[SIDES]) {
    double squares = 0, inverse_counts = 0;
    size_t freedom = 0;
    for (enum side side = OLD; side < SIDES; side++) {
        size_t count = comparison->sides[side]->repeats->count;
        inverse_counts += 1 / (double)count;
        if (isnan(deviations[side])) continue;
        freedom += count - 1;
        squares += (double)(count - 1) * deviations[side] * deviations[side];
    }
    if (freedom == 0) return allowance;
    return fmax(student_t(freedom) * sqrt(squares / (double)freedom * inverse_counts),
                least_part_of_allowance * allowance);
}

double change_noise(const struct comparison *comparison, const struct pair *pair, double size,
                    const double deviations[SIDES]) {
    return change_noise_given(comparison, allowance_for(comparison, pair->metrics[NEW], size),
                              deviations);
}

static struct count sum_of_repeats(const struct row_figures *summary, struct count *sums,
                                   size_t slot) {
    struct count sum = {0};
    for (size_t run = 0; run < summary->repeats->count; run++)
        count_add(&sum, sums_of_run(summary, sums, run)[slot]);
    return sum;
}

/* The noise allowed in a figure. For a rate, the larger rate times the smaller number of accesses
 * gives a count of misses, and that count's allowance is scaled back. A multiplexed count also gets
 * half of the part that was not observed. */
static double allowance_of(const struct comparison *comparison, const struct change *change,
                           struct count *const sums[SIDES]) {
    const struct metric *metric = change->pair->metrics[NEW];
    double larger = 0, least_whole = INFINITY, doubt = 0;
    for (enum side side = OLD; side < SIDES; side++) {
        const struct row_figures *summary = comparison->sides[side];
        size_t slot = change->pair->metrics[side]->slot;
        struct count part = sum_of_repeats(summary, sums[side], slot);
        double whole =
            metric->rate ? (double)sum_of_repeats(summary, sums[side], slot + 1).value : 0;
        if (part.state == COUNT_ESTIMATED && !summary->first->fast)
            doubt = fmax(doubt, (1 - part.coverage) / 2);
        least_whole = fmin(least_whole, whole / (double)summary->repeats->count);
        larger =
            fmax(larger, metric->rate ? (double)part.value / whole : change->values[side].number);
    }
    if (metric->rate) larger *= least_whole;
    double allowance = allowance_for(comparison, metric, larger) + doubt * larger;
    if (!metric->rate) return allowance;
    return allowance / least_whole * (metric->rate->kind == RATE_PER_THOUSAND ? 1000 : 1);
}

struct change change_between(const struct comparison *comparison, const struct pair *pair,
                             struct count *const sums[SIDES]) {
    struct change change = {.pair = pair, .noise = NAN, .verdict = VERDICT_UNKNOWN};
    double deviations[SIDES] = {NAN, NAN};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct row_figures *summary = comparison->sides[side];
        change.values[side] = sums_mean(summary, sums[side], pair->metrics[side]);
        if (summary->repeats->count > 1)
            deviations[side] = sums_spread(summary, sums[side], pair->metrics[side]).deviation;
    }
    struct value old = change.values[OLD], new = change.values[NEW];
    if (isnan(old.number) && isnan(new.number)) change.verdict = VERDICT_ABSENT;
    if (isnan(old.number) || isnan(new.number) ||
        (old.state == COUNT_PARTIAL) != (new.state == COUNT_PARTIAL))
        return change;
    change.noise =
        change_noise_given(comparison, allowance_of(comparison, &change, sums), deviations);
    change.noise += old.error + new.error; /* those of --fast */
    change.verdict = fabs(new.number - old.number) > change.noise ? VERDICT_CHANGED : VERDICT_NOISE;
    return change;
}

/* Under the cpu model, the first process to read a program or library takes the LLC misses for it.
 * Which one that is depends on the order in which a parallel build started them. */
static double warm_start_noise(const struct comparison *comparison, const struct change *change,
                               struct count *const sums[SIDES]) {
    static const double most_misses = 8000;
    const struct row_figures *new = comparison->sides[NEW];
    const struct metric *metric = change->pair->metrics[NEW];
    if (!comparison->simulated || strcmp(new->first->sim_model, "cpu") != 0 ||
        new->repeats->tree->process_count < 2)
        return 0;
    if (strcmp(metric->role, "llc-misses") == 0) return most_misses;
    bool is_hit_rate = strcmp(metric->role, "llc-hit") == 0;
    bool pays_for_misses = sim_event_traits(metric->role) & SIM_PAYS_FOR_LLC_MISSES;
    const struct pair *misses =
        is_hit_rate || pays_for_misses ? compare_find(comparison, "llc-misses") : NULL;
    if (!misses) return 0;
    struct change moved = change_between(comparison, misses, sums);
    if (!is_hit_rate)
        return SIM_MEMORY_LATENCY * fmin(fabs(change_difference(&moved)), most_misses);
    return most_misses * (double)new->repeats->count /
           (double)sum_of_repeats(new, sums[NEW], metric->slot + 1).value;
}

struct change change_of_process(const struct comparison *comparison, const struct pair *pair,
                                struct count *const sums[SIDES]) {
    struct change change = change_between(comparison, pair, sums);
    if (change.verdict != VERDICT_CHANGED) return change;
    change.noise += warm_start_noise(comparison, &change, sums);
    if (fabs(change_difference(&change)) <= change.noise) change.verdict = VERDICT_NOISE;
    return change;
}

double change_difference(const struct change *change) {
    double old = change->values[OLD].number, new = change->values[NEW].number;
    return (isnan(new) ? 0 : new) - (isnan(old) ? 0 : old);
}

double change_growth(const struct change *change) {
    double old = change->values[OLD].number, new = change->values[NEW].number;
    return new == old ? 0 : (new - old) / old;
}

/* Multiplied out, so that growth of exactly the limit isn't rounded over it. */
bool change_exceeds(const struct change *change, double percent) {
    double old = change->values[OLD].number, new = change->values[NEW].number;
    return 100 * (new - old) > percent * old;
}

bool change_more_is_better(const struct pair *pair) {
    const struct rate *rate = pair->metrics[NEW]->rate;
    return rate && (rate->kind == RATE_HIT || rate->kind == RATE_RATIO);
}
