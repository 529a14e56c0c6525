#include "report/html/cells.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/quantity.h"
#include "report/table/cell.h"

static bool has_column(const struct html_columns *columns, const struct metric *metric) {
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].kind == COLUMN_METRIC && columns->items[i].metric == metric)
            return true;
    return false;
}

/* The text's columns, and then the events that its hit rates stand for. */
static struct html_columns process_columns(const struct row_figures *sheet) {
    struct html_columns columns = {0};
    struct column *chosen = columns_choose(sheet, SUBJECT_PROCESSES, &view_plain);
    for (const struct column *column = chosen; column->heading; column++)
        if (column->kind != COLUMN_NUMBER) *APPEND(columns.items, columns.count) = *column;
    free(chosen);
    for (size_t i = 0; i < sheet->first->event_count && sheet->first->scope == SCOPE_TREE; i++) {
        const struct metric *event = &sheet->metrics->items[i];
        if (!has_column(&columns, event))
            *APPEND(columns.items, columns.count) =
                (struct column){COLUMN_METRIC, event->heading, event, SHOW_IF_ROOMY};
    }
    return columns;
}

static struct html_columns count_columns(const struct row_figures *sheet) {
    struct html_columns columns = {0};
    struct column *chosen = columns_choose(sheet, SUBJECT_CPUS, &view_plain);
    for (const struct column *column = chosen; column->heading; column++)
        if (column->kind == COLUMN_METRIC && column->importance != SHOW_IF_ROOMY)
            *APPEND(columns.items, columns.count) = *column;
    free(chosen);
    return columns;
}

struct html_cells html_cells_begin(const struct row_figures *sheet) {
    return (struct html_cells){.sheet = sheet,
                               .of_processes = process_columns(sheet),
                               .of_counts = count_columns(sheet),
                               .scratch = sums_create(sheet),
                               .notes = json_object()};
}

void html_cells_end(struct html_cells *cells) {
    free(cells->of_processes.items);
    free(cells->of_counts.items);
    free(cells->scratch);
    json_decref(cells->notes);
}

static const char *kind_of(const struct column *column) {
    static const char *const rate_kinds[] = {[RATE_HIT] = "hit",
                                             [RATE_MISS] = "miss",
                                             [RATE_RATIO] = "ratio",
                                             [RATE_PER_THOUSAND] = "per-thousand"};
    if (column->kind != COLUMN_METRIC) return column->kind == COLUMN_SHARE ? "share" : "vs-parent";
    if (column->metric->rate) return rate_kinds[column->metric->rate->kind];
    if (column->metric->is_clock) return "clock";
    return column->metric->kind == METRIC_COUNT ? "count" : "resource";
}

json_t *html_columns_json(const struct html_cells *cells, const struct html_columns *columns) {
    json_t *array = json_array();
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = &columns->items[i];
        bool is_metric = column->kind == COLUMN_METRIC;
        json_array_append_new(
            array, json_pack("{so so ss sb sb}", "key",
                             json_out_escaped(is_metric ? column->metric->key : kind_of(column)),
                             "heading", json_out_escaped(column->heading), "kind", kind_of(column),
                             "usual", column->importance != SHOW_IF_ROOMY, "leads",
                             is_metric &&
                                 column->metric == columns_lead(cells->sheet, SUBJECT_PROCESSES)));
    }
    return array;
}

/* Why a metric's figure is less than exact, or NULL. */
static char *note_on(const struct metric *metric, const struct count *sums, struct value value) {
    struct count count = sums[metric->slot];
    if (metric->rate && sums[metric->slot + 1].state > count.state) count = sums[metric->slot + 1];
    if (value.impossible) return xstrdup("More misses than accesses were counted");
    if (count.state == COUNT_ESTIMATED)
        return xasprintf("Estimated from %s of the time", quantity_percent(count.coverage).text);
    if (count.state >= COUNT_PARTIAL)
        return xasprintf("%s%s%s", count.state == COUNT_PARTIAL ? "Partly counted" : "Not counted",
                         count.reason ? ": " : "", count.reason ? count.reason : "");
    return value.few ? xstrdup("A rate of too few events to rank") : NULL;
}

/* Frees the note. */
static json_t *number_of_note(struct html_cells *cells, char *note) {
    if (!note) return NULL;
    json_t *number = json_object_get(cells->notes, note);
    if (!number) {
        number = json_integer((json_int_t)json_object_size(cells->notes));
        json_out_set(cells->notes, note, number);
    }
    free(note);
    return json_incref(number);
}

/* Whole numbers keep every digit; the rest only have to sort and to colour. */
static json_t *from_number(double number) {
    if (!isfinite(number)) return json_null();
    bool whole = number == floor(number) && fabs(number) < 0x1p62;
    return whole ? json_integer((json_int_t)number) : json_real(round(number * 1e9) / 1e9);
}

static json_t *from_cell(struct html_cells *cells, const struct column *column,
                         const struct figures *figures) {
    struct value value = column_value(cells->sheet, column, figures);
    struct cell cell = cell_of_column(cells->sheet, column, figures);
    cells->signs |= cell.sign;
    json_t *array = json_pack("[so]", cell.text, from_number(value.number));
    json_t *note = column->kind == COLUMN_METRIC
                       ? number_of_note(cells, note_on(column->metric, figures->sums, value))
                       : NULL;
    if (note || value.few || cell.sign)
        json_array_append_new(array, json_pack("{so* sb sb}", "note", note, "weak",
                                               value.few || value.impossible, "signed", cell.sign));
    return array;
}

json_t *html_cells_of(struct html_cells *cells, const struct html_columns *columns,
                      const struct figures *figures) {
    json_t *array = json_array();
    for (size_t i = 0; i < columns->count; i++)
        json_array_append_new(array, from_cell(cells, &columns->items[i], figures));
    return array;
}

json_t *html_cells_of_counts(struct html_cells *cells, const struct count *counts) {
    sums_clear(cells->sheet, cells->scratch);
    tally_add_counts(cells->sheet->metrics, cells->scratch, counts);
    return html_cells_of(cells, &cells->of_counts, &(struct figures){.sums = cells->scratch});
}

json_t *html_cells_of_interval(struct html_cells *cells, const struct interval *interval) {
    sums_clear(cells->sheet, cells->scratch);
    tally_add_interval(cells->sheet->metrics, cells->scratch, interval);
    return html_cells_of(cells, &cells->of_counts, &(struct figures){.sums = cells->scratch});
}

json_t *html_cells_notes(const struct html_cells *cells) {
    json_t *array = json_array(), *number;
    const char *note;
    json_object_foreach (cells->notes, note, number)
        json_array_append_new(array, json_out_escaped(note));
    return array;
}
