#include "report/table/cell.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double notable_share = 0.1, notable_factor = 2;

static struct cell cell_of(const char *prefix, const char *text, enum style style, unsigned sign) {
    struct cell cell = {.style = style, .sign = sign};
    stpcpy(stpcpy(cell.text, prefix), text);
    return cell;
}

static struct cell with_sign(struct quantity number, struct value value, enum style style) {
    if (value.swamped) return cell_of("~", "?", STYLE_FAINT, SIGN_SWAMPED);
    if (value.few) style = STYLE_FAINT;
    if (value.impossible) return cell_of("!", number.text, STYLE_WARNING, SIGN_IMPOSSIBLE);
    if (value.state == COUNT_PARTIAL) return cell_of("*", number.text, style, SIGN_PARTIAL);
    if (value.state == COUNT_ESTIMATED) return cell_of("~", number.text, style, SIGN_ESTIMATED);
    return cell_of("", number.text, style, 0);
}

struct cell cell_of_metric(const struct metric *metric, struct value value) {
    if (value.state == COUNT_EMPTY && (metric->kind < METRIC_COUNT || metric->of_process))
        return (struct cell){0};
    if (value.state == COUNT_EMPTY || value.state == COUNT_NOT_COUNTED)
        return cell_of("", "-", STYLE_FAINT, 0);
    if (!isnan(value.number) || value.swamped) {
        struct cell cell = with_sign(quantity_of(metric, value.number), value, STYLE_PLAIN);
        if (value.error > 0 && !value.swamped) cell.error = quantity_error(metric, value);
        return cell;
    }
    if (value.impossible) return cell_of("!", "n/a", STYLE_WARNING, SIGN_IMPOSSIBLE);
    return cell_of("", "n/a", STYLE_FAINT, SIGN_NO_ACCESSES);
}

struct cell cell_of_column(const struct row_figures *summary, const struct column *column,
                           const struct figures *figures) {
    bool is_first =
        column->kind == COLUMN_NUMBER || (column->kind == COLUMN_PROCESSES && !figures->processes);
    if (is_first && figures->is_total) return cell_of("", "total", STYLE_PLAIN, 0);
    if (column->kind == COLUMN_PROCESSES && !figures->processes) return (struct cell){0};
    struct value value = column_value(summary, column, figures);
    struct cell cell = {0};
    if (column->kind == COLUMN_METRIC) return cell_of_metric(column->metric, value);
    if (value.state == COUNT_EMPTY) return cell;
    switch (column->kind) {
    case COLUMN_SHARE:
        return with_sign(quantity_percent(value.number), value,
                         value.number >= notable_share ? STYLE_BOLD : STYLE_PLAIN);
    case COLUMN_SPREAD: return with_sign(quantity_percent(value.number), value, STYLE_PLAIN);
    case COLUMN_VS_PARENT:
        return with_sign(quantity_times(value.number), value,
                         value.number >= notable_factor ? STYLE_WARNING : STYLE_PLAIN);
    default: snprintf(cell.text, sizeof cell.text, "%ld", (long)value.number); return cell;
    }
}
