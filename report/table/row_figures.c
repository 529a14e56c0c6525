#include "report/table/row_figures.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

struct row_figures *row_figures_create(struct run *const *runs, size_t count) {
    struct row_figures *summary = xcalloc(1, sizeof *summary);
    summary->repeats = repeats_create(runs, count);
    summary->first = runs[0];
    summary->metrics = metrics_create(runs[0]);
    summary->total = sums_create(summary);
    for (size_t i = 0; i < count; i++)
        tally_add_run(summary->metrics, sums_of_run(summary, summary->total, i), runs[i]);
    return summary;
}

void row_figures_destroy(struct row_figures *summary) {
    repeats_destroy(summary->repeats);
    metrics_destroy(summary->metrics);
    free(summary->total);
    free(summary);
}

struct count *sums_create(const struct row_figures *summary) {
    return xcalloc(summary->repeats->count * summary->metrics->slot_count, sizeof(struct count));
}

struct count *sums_of_run(const struct row_figures *summary, struct count *sums, size_t run) {
    return sums + run * summary->metrics->slot_count;
}

void sums_clear(const struct row_figures *summary, struct count *sums) {
    for (size_t run = 0; run < summary->repeats->count; run++)
        tally_clear(summary->metrics, sums_of_run(summary, sums, run));
}

void sums_add(const struct row_figures *summary, struct count *sums, const struct count *other) {
    for (size_t run = 0; run < summary->repeats->count;
         run++, other += summary->metrics->slot_count)
        tally_add(summary->metrics, sums_of_run(summary, sums, run), other);
}

void sums_add_process(const struct row_figures *summary, struct count *sums, size_t id) {
    for (size_t run = 0; run < summary->repeats->count; run++) {
        const struct process *process = repeats_process(summary->repeats, id, run);
        if (process) tally_add_process(summary->metrics, sums_of_run(summary, sums, run), process);
    }
}

struct value sums_mean(const struct row_figures *summary, const struct count *sums,
                       const struct metric *metric) {
    size_t runs = summary->repeats->count, known = 0;
    if (runs == 1) return metric_value(metric, sums);

    struct count halves[2] = {0};
    bool few = true;
    for (size_t run = 0; run < runs; run++, sums += summary->metrics->slot_count) {
        counts_add(halves, sums + metric->slot, metric->kind == METRIC_RATE ? 2 : 1);
        if (!count_known(sums[metric->slot])) continue;
        known++;
        few &= metric_value(metric, sums).few;
    }
    struct metric alone = *metric;
    alone.slot = 0;
    struct value mean = metric_value(&alone, halves);
    mean.few = few;
    if (!known || metric->kind == METRIC_RATE) return mean;
    mean.number /= (double)(metric_adds_up(metric) ? runs : known);
    mean.error /= (double)runs;
    return mean;
}

struct spread spread_of(const double *numbers, size_t count) {
    struct spread spread = {NAN, NAN, NAN, NAN};
    double known = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(numbers[i])) continue;
        double step = numbers[i] - mean;
        mean += step / ++known;
        squares += step * (numbers[i] - mean);
        spread.least = fmin(spread.least, numbers[i]);
        spread.most = fmax(spread.most, numbers[i]);
    }
    if (known < 2) return spread;
    spread.deviation = sqrt(squares / (known - 1));
    spread.relative = squares == 0 ? 0 : spread.deviation / fabs(mean);
    return spread;
}

struct spread sums_spread(const struct row_figures *summary, const struct count *sums,
                          const struct metric *metric) {
    size_t runs = summary->repeats->count;
    double *numbers = xcalloc(runs, sizeof *numbers);
    bool any_known = count_known((struct count){.state = sums_mean(summary, sums, metric).state});
    for (size_t run = 0; run < runs; run++, sums += summary->metrics->slot_count) {
        struct value value = metric_value(metric, sums);
        numbers[run] =
            value.state == COUNT_EMPTY && metric_adds_up(metric) && any_known ? 0 : value.number;
    }
    struct spread spread = spread_of(numbers, runs);
    free(numbers);
    return spread;
}
