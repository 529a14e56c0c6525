/* How the totals varied between repeats. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/table/cell.h"
#include "report/text/text_parts.h"

enum { NAME_WIDTH = 28 };

static void print_line(const struct text_writer *writer, const struct metric *metric,
                       struct value mean, struct spread spread) {
    if (isnan(mean.number) || isnan(spread.deviation)) return;
    char *name = label_fit(metric->key, NAME_WIDTH, writer->charset);
    fprintf(writer->out, "%9s %9s %7s %9s %9s  %s\n", cell_of_metric(metric, mean).text,
            quantity_of(metric, spread.deviation).text,
            isfinite(spread.relative) ? quantity_percent(spread.relative).text : "",
            quantity_of(metric, spread.least).text, quantity_of(metric, spread.most).text, name);
    free(name);
}

static void print_elapsed(const struct text_writer *writer) {
    const struct repeats *repeats = writer->summary->repeats;
    double *times = xcalloc(repeats->count, sizeof *times);
    struct value mean = {.state = COUNT_EXACT};
    for (size_t i = 0; i < repeats->count; i++)
        mean.number += times[i] = (double)repeats->runs[i]->elapsed_ns;
    mean.number /= (double)repeats->count;
    print_line(writer, writer->summary->metrics->elapsed, mean, spread_of(times, repeats->count));
    free(times);
}

void text_spread(const struct text_writer *writer) {
    const struct row_figures *summary = writer->summary;
    char *heading = xasprintf("%9s %9s %7s %9s %9s  TOTAL OF EACH RUN", "MEAN", "STD DEV", "SPREAD",
                              "MIN", "MAX");
    fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, heading);
    fputc('\n', writer->out);
    free(heading);
    for (size_t i = 0; i < summary->metrics->count; i++) {
        const struct metric *metric = &summary->metrics->items[i];
        if (metric == summary->metrics->elapsed)
            print_elapsed(writer);
        else if (!metric->rate || metric->rate->kind != RATE_PER_THOUSAND)
            print_line(writer, metric, sums_mean(summary, summary->total, metric),
                       sums_spread(summary, summary->total, metric));
    }
}
