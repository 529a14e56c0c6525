/* How the totals varied between repeats. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/cell.h"
#include "report/text/text_parts.h"

enum { NAME_WIDTH = 28 };

static void print_line(const struct page *page, const struct metric *metric, struct value mean,
                       struct spread spread) {
    if (isnan(mean.number) || isnan(spread.deviation)) return;
    char *name = label_fit(metric->key, NAME_WIDTH, page->charset);
    fprintf(page->out, "%9s %9s %7s %9s %9s  %s\n", cell_of_metric(metric, mean).text,
            quantity_of(metric, spread.deviation).text,
            isfinite(spread.relative) ? quantity_percent(spread.relative).text : "",
            quantity_of(metric, spread.least).text, quantity_of(metric, spread.most).text, name);
    free(name);
}

static void print_elapsed(const struct page *page) {
    const struct repeats *repeats = page->sheet->repeats;
    double *times = xcalloc(repeats->count, sizeof *times);
    struct value mean = {.state = COUNT_EXACT};
    for (size_t i = 0; i < repeats->count; i++)
        mean.number += times[i] = (double)repeats->runs[i]->elapsed_ns;
    mean.number /= (double)repeats->count;
    print_line(page, page->sheet->metrics->elapsed, mean, spread_of(times, repeats->count));
    free(times);
}

void text_spread(const struct page *page) {
    const struct sheet *sheet = page->sheet;
    char *heading = xasprintf("%9s %9s %7s %9s %9s  TOTAL OF EACH RUN", "MEAN", "STD DEV", "SPREAD",
                              "MIN", "MAX");
    fputc('\n', page->out);
    page_put(page, STYLE_BOLD, heading);
    fputc('\n', page->out);
    free(heading);
    for (size_t i = 0; i < sheet->metrics->count; i++) {
        const struct metric *metric = &sheet->metrics->items[i];
        if (metric == sheet->metrics->elapsed)
            print_elapsed(page);
        else if (!metric->rate || metric->rate->kind != RATE_PER_THOUSAND)
            print_line(page, metric, sums_mean(sheet, sheet->total, metric),
                       sums_spread(sheet, sheet->total, metric));
    }
}
