#include "report/html/cells.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/quantity.h"
#include "report/html/words.h"
#include "report/table/cell.h"

/* Its place among the columns, or their count if it has none. */
static size_t column_of(const struct html_columns *columns, const struct metric *metric) {
    size_t i = 0;
    while (i < columns->count &&
           (columns->items[i].kind != COLUMN_METRIC || columns->items[i].metric != metric))
        i++;
    return i;
}

static void add_if_absent(struct html_columns *columns, const struct metric *metric) {
    if (column_of(columns, metric) == columns->count)
        *APPEND(columns->items, columns->count) =
            (struct column){COLUMN_METRIC, metric->heading, metric, SHOW_IF_ROOMY};
}

/* The text report's columns, and then every event and rate that it leaves out. */
static struct html_columns process_columns(const struct row_figures *summary) {
    struct html_columns columns = {0};
    struct column *chosen = columns_choose(summary, SUBJECT_PROCESSES, &view_plain);
    for (const struct column *column = chosen; column->heading; column++)
        if (column->kind != COLUMN_NUMBER) *APPEND(columns.items, columns.count) = *column;
    free(chosen);
    if (summary->first->scope != SCOPE_TREE) return columns;
    for (const struct metric *metric = summary->metrics->items; metric < summary->metrics->end;
         metric++)
        if (metric->kind == METRIC_COUNT || metric->kind == METRIC_RATE)
            add_if_absent(&columns, metric);
    return columns;
}

static struct html_columns count_columns(const struct row_figures *summary) {
    struct html_columns columns = {0};
    add_if_absent(&columns, summary->metrics->cpu);
    struct column *chosen = columns_choose(summary, SUBJECT_CPUS, &view_plain);
    for (const struct column *column = chosen; column->heading; column++)
        if (column->kind == COLUMN_METRIC && column->importance != SHOW_IF_ROOMY)
            *APPEND(columns.items, columns.count) = *column;
    free(chosen);
    return columns;
}

/* A script can sum a rate over several rows only from its two counts. */
static struct html_columns summable_columns(const struct row_figures *summary) {
    struct html_columns columns = count_columns(summary);
    for (size_t i = 0; i < columns.count; i++) {
        const struct metric *metric = columns.items[i].metric;
        if (!metric->rate || metric->of_process) continue;
        add_if_absent(&columns, &summary->metrics->items[metric->part]);
        add_if_absent(&columns, &summary->metrics->items[metric->whole]);
    }
    return columns;
}

static bool is_estimated_ipc(const struct metrics *metrics, const struct metric *metric) {
    return metric->rate && metric->rate->kind == RATE_RATIO && !metric->is_factor &&
           metrics->items[metric->whole].is_cost;
}

static struct html_columns breakdown_columns(const struct metrics *metrics) {
    struct html_columns columns = {0};
    for (const struct metric *metric = metrics->rates; metric < metrics->end; metric++)
        if (metric->is_share || is_estimated_ipc(metrics, metric)) add_if_absent(&columns, metric);
    return columns;
}

struct html_cells html_cells_begin(const struct row_figures *summary) {
    return (struct html_cells){.summary = summary,
                               .of_processes = process_columns(summary),
                               .of_counts = count_columns(summary),
                               .to_sum = summable_columns(summary),
                               .of_breakdown = breakdown_columns(summary->metrics),
                               .tally = sums_create(summary),
                               .notes = json_object()};
}

void html_cells_end(struct html_cells *cells) {
    free(cells->of_processes.items);
    free(cells->of_counts.items);
    free(cells->to_sum.items);
    free(cells->of_breakdown.items);
    free(cells->tally);
    json_decref(cells->notes);
}

static const char *kind_of(const struct column *column) {
    static const char *const rate_kinds[] = {[RATE_HIT] = "hit",
                                             [RATE_MISS] = "miss",
                                             [RATE_RATIO] = "ratio",
                                             [RATE_PER_THOUSAND] = "per-thousand"};
    if (column->kind != COLUMN_METRIC) return column->kind == COLUMN_SHARE ? "share" : "vs-parent";
    if (column->metric->is_factor) return "factor";
    if (column->metric->rate) return rate_kinds[column->metric->rate->kind];
    if (column->metric->is_clock) return "clock";
    if (column->metric->kind == METRIC_MEMORY) return "memory";
    return column->metric->kind == METRIC_COUNT ? "count" : column->metric->key;
}

static void describe_metric(json_t *object, const struct html_cells *cells,
                            const struct html_columns *columns, const struct metric *metric) {
    const struct metrics *metrics = cells->summary->metrics;
    json_out_set(object, "noun", html_metric_words(metrics, metric));
    json_out_set(object, "leads",
                 json_boolean(metric == columns_lead(cells->summary, SUBJECT_PROCESSES)));
    json_out_set(object, "versus", json_boolean(metric == metrics->versus));
    if (metric->is_cost)
        json_out_set(object, "estimate",
                     json_sprintf("an estimate of the cycles %s", metric_cycles_phrase(metric)));
    if (metric->is_share) json_out_set(object, "cyclesOf", json_out_escaped(metric->noun));
    if (is_estimated_ipc(metrics, metric)) json_out_set(object, "isIpc", json_true());
    if (metric->of_process) json_out_set(object, "ofProcess", json_true());
    if (!metric->rate || metric->of_process) return;
    json_out_set(object, "part",
                 json_integer((json_int_t)column_of(columns, &metrics->items[metric->part])));
    json_out_set(object, "whole",
                 json_integer((json_int_t)column_of(columns, &metrics->items[metric->whole])));
}

json_t *html_columns_json(const struct html_cells *cells, const struct html_columns *columns) {
    json_t *array = json_array();
    for (const struct column *column = columns->items; column < columns->items + columns->count;
         column++) {
        json_t *object = json_pack("{so ss si sb}", "heading", json_out_escaped(column->heading),
                                   "kind", kind_of(column), "importance", (int)column->importance,
                                   "usual", column->importance != SHOW_IF_ROOMY);
        if (column->kind == COLUMN_METRIC) describe_metric(object, cells, columns, column->metric);
        json_array_append_new(array, object);
    }
    return array;
}

/* Why a metric's figure is less than exact, or NULL. */
static char *note_on(const struct run *run, const struct metric *metric, const struct count *sums,
                     struct value value) {
    struct count count = sums[metric->slot];
    if (metric->rate && sums[metric->slot + 1].state > count.state) count = sums[metric->slot + 1];
    if (value.impossible) return xstrdup("More misses than accesses were counted");
    if (value.swamped) return xstrdup("Too uncertain to show as a rate; run without --fast");
    if (count.state == COUNT_ESTIMATED && run->simulated_geometry)
        return xstrdup("Estimated from the miss curves of a run with other caches");
    if (count.state == COUNT_ESTIMATED && value.error > 0)
        return xstrdup(
            "Estimated by --fast, and within its \u00b1 of the exact figure 9 times in 10");
    if (count.state == COUNT_ESTIMATED)
        return xasprintf("Estimated from %s of the time", quantity_percent(count.coverage).text);
    if (count.state >= COUNT_PARTIAL)
        return xasprintf("%s%s%s", count.state == COUNT_PARTIAL ? "Partly counted" : "Not counted",
                         count.reason ? ": " : "", count.reason ? count.reason : "");
    return value.few ? xstrdup("A rate of too few events to rank") : NULL;
}

/* Whole numbers keep every digit; the rest only have to sort and to colour. */
static json_t *from_number(double number) {
    if (!isfinite(number)) return json_null();
    bool whole = number == floor(number) && fabs(number) < 0x1p62;
    return whole ? json_integer((json_int_t)number) : json_real(round(number * 1e9) / 1e9);
}

/* What js/sums.js needs of a metric's figure besides its value. */
static void add_summands(json_t *extras, const struct metric *metric, const struct count *sums) {
    const struct count *count = &sums[metric->slot];
    if (metric->rate && metric->of_process && count_known(*count))
        json_out_set(extras, "halves",
                     json_pack("[oo]", from_number((double)count[0].value),
                               from_number((double)count[1].value)));
    if (metric->rate || count_error(*count) == 0) return;
    json_out_set(extras, "noise", from_number(count->noise));
    json_out_set(extras, "bias", from_number(count->bias));
}

static json_t *from_cell(struct html_cells *cells, const struct column *column,
                         const struct figures *figures) {
    struct value value = column_value(cells->summary, column, figures);
    struct cell cell = cell_of_column(cells->summary, column, figures);
    cells->signs |= cell.sign;
    static const char *const doubtful_states[] = {[COUNT_ESTIMATED] = "estimated",
                                                  [COUNT_PARTIAL] = "partial",
                                                  [COUNT_NOT_COUNTED] = "not-counted"};
    json_t *extras = json_pack("{ss* ss*}", "state", doubtful_states[value.state], "error",
                               *cell.error.text ? cell.error.text : NULL);
    if (value.few || value.impossible) json_out_set(extras, "weak", json_true());
    if (cell.sign & ~SIGN_NO_ACCESSES) json_out_set(extras, "signed", json_true());
    if (column->kind == COLUMN_METRIC) {
        char *note = note_on(cells->summary->first, column->metric, figures->sums, value);
        if (note)
            json_out_set(extras, "note",
                         json_integer((json_int_t)html_number_text(cells->notes, note)));
        add_summands(extras, column->metric, figures->sums);
    }
    json_t *array = json_pack("[soO*]", cell.text, from_number(value.swamped ? NAN : value.number),
                              json_object_size(extras) ? extras : NULL);
    json_decref(extras);
    return array;
}

json_t *html_cells_of(struct html_cells *cells, const struct html_columns *columns,
                      const struct figures *figures) {
    json_t *array = json_array();
    for (size_t i = 0; i < columns->count; i++)
        json_array_append_new(array, from_cell(cells, &columns->items[i], figures));
    return array;
}

struct count *html_cells_new_tally(struct html_cells *cells) {
    sums_clear(cells->summary, cells->tally);
    return cells->tally;
}

json_t *html_cells_of_tally(struct html_cells *cells, const struct html_columns *columns) {
    return html_cells_of(cells, columns,
                         &(struct figures){.sums = cells->tally, .parent_miss_rate.number = NAN});
}

json_t *html_cells_of_counts(struct html_cells *cells, const struct html_columns *columns,
                             const struct count *counts) {
    tally_add_counts(cells->summary->metrics, html_cells_new_tally(cells), counts);
    return html_cells_of_tally(cells, columns);
}
