/* What github-action-benchmark reads as customSmallerIsBetter: an array of {name, unit, value},
 * each with an optional `range` and `extra`. It follows a figure from commit to commit by its name,
 * so names hold nothing that varies, and are those of --fail-above. */
#include "report/formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/labels/label.h"
#include "report/table/region_totals.h"

/* The action puts a name between backticks in a Markdown table, as it is. */
static json_t *name_of(const struct metric *metric, const char *region) {
    char *plain = xasprintf("%s%s%s", metric->key, region ? "@" : "", region ? region : "");
    char *name = xcalloc(strlen(plain) + 1, strlen("\\x60")), *end = name;
    for (const char *at = plain; *at; at++)
        end += sprintf(end, *at == '`' || *at == '|' ? "\\x%02x" : "%c", *at);
    json_t *string = json_out_escaped(name);
    free(name);
    free(plain);
    return string;
}

static const char *unit_of(const struct row_figures *summary, const struct metric *metric) {
    if (metric->kind == METRIC_MEMORY) return "KiB";
    if (metric->kind != METRIC_COUNT || metric->is_clock) return "ns";
    if (metric->is_cost) return "estimated cycles";
    return run_is_simulated(summary->first) ? "simulated events" : "events";
}

static const char *estimated_how(const struct run *run) {
    if (run->simulated_geometry) return "from the miss curves of other caches";
    return run->fast ? "by --fast" : "from part of the time";
}

static json_t *extra_of(const struct row_figures *summary, struct value value) {
    const struct run *run = summary->first;
    char *extra = NULL;
    char *facts[] = {
        run->source ? xasprintf("source %s", run->source) : NULL,
        run->sim_model ? xasprintf("model %s", run->sim_model) : NULL,
        run->geometry ? xasprintf("caches %s", run->geometry) : NULL,
        summary->repeats->count > 1 ? xasprintf("mean of %zu runs", summary->repeats->count) : NULL,
        value.state == COUNT_ESTIMATED ? xasprintf("estimated %s", estimated_how(run)) : NULL,
        value.state == COUNT_PARTIAL ? xstrdup("only partly counted") : NULL,
    };
    for (size_t i = 0; i < LENGTH(facts); i++) {
        if (facts[i]) words_add(&extra, "; ", facts[i]);
        free(facts[i]);
    }
    json_t *string = json_out_escaped(extra);
    free(extra);
    return string;
}

/* Rates are left out, since most are better when larger; so are a simulator's time and memory. */
static void add_figures(json_t *array, const struct row_figures *summary, const struct count *sums,
                        const char *region) {
    for (const struct metric *metric = summary->metrics->items; metric < summary->metrics->rates;
         metric++) {
        struct value value = sums_mean(summary, sums, metric);
        if (isnan(value.number) ||
            (metric->kind != METRIC_COUNT && run_is_simulated(summary->first)))
            continue;
        bool whole = value.number == floor(value.number) && value.number < 0x1p63;
        json_t *entry = json_pack(
            "{so ss so}", "name", name_of(metric, region), "unit", unit_of(summary, metric),
            "value", whole ? json_integer((json_int_t)value.number) : json_real(value.number));
        double deviation = sums_spread(summary, sums, metric).deviation;
        if (value.error > 0) deviation = fmax(deviation, value.error);
        if (!isnan(deviation)) json_out_set(entry, "range", json_sprintf("± %.0f", deviation));
        json_out_set(entry, "extra", extra_of(summary, value));
        json_array_append_new(array, entry);
    }
}

void benchmark_write(FILE *out, struct run *const *runs, size_t count, const struct view *view) {
    (void)view;
    struct row_figures *summary = row_figures_create(runs, count);
    struct region_totals regions = region_totals_create(summary);
    json_t *array = json_array();
    add_figures(array, summary, summary->total, NULL);
    for (size_t i = 0; i < regions.count; i++)
        add_figures(array, summary, regions.items[i].sums, regions.items[i].name);
    json_out_write(out, array);
    fputc('\n', out);
    region_totals_destroy(&regions);
    row_figures_destroy(summary);
}
