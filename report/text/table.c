#include "report/text/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/labels/label.h"
#include "report/table/cell.h"

enum {
    NARROWEST = 6,
    WIDEST_USUAL = 7, /* a pid, or "~999.9M" */
    WIDEST_USUAL_ERROR = 5,
    WIDEST_HEADING = 48,
    ROOMY = 64, /* what must be left for commands before a column is added unasked */
};

static void widen(struct field *field, size_t width) {
    if (width > field->width) field->width = width;
}

struct table *table_create(struct text_writer *writer, enum subject subject) {
    struct table *table = xcalloc(1, sizeof *table);
    struct column *columns = columns_choose(writer->summary, subject, writer->view);
    table->writer = writer;
    for (const struct column *column = columns; column->heading; column++) {
        if (column->importance == SHOW_IF_ROOMY && !writer->screen->width) continue;
        struct field *field = APPEND(table->fields, table->count);
        field->column = *column;
        field->heading = label_fit(column->heading, WIDEST_HEADING, writer->charset);
        field->width = label_width(field->heading);
        if (column->kind != COLUMN_SHARE && !column->metric->is_share) widen(field, NARROWEST);
    }
    free(columns);
    return table;
}

void table_destroy(struct table *table) {
    for (size_t i = 0; i < table->count; i++) free(table->fields[i].heading);
    free(table->fields);
    free(table);
}

static const char *plus_minus(const struct table *table) {
    return table->writer->charset == CHARSET_UTF8 ? "±" : "+-";
}

static size_t error_width(const struct table *table, const struct cell *cell) {
    return *cell->error.text ? label_width(plus_minus(table)) + strlen(cell->error.text) : 0;
}

void table_measure(struct table *table, const struct figures *figures) {
    for (struct field *field = table->fields; field < table->fields + table->count; field++) {
        struct cell cell = cell_of_column(table->writer->summary, &field->column, figures);
        field->figure_width = MAX(field->figure_width, strlen(cell.text));
        field->error_width = MAX(field->error_width, error_width(table, &cell));
        widen(field, field->figure_width + field->error_width);
    }
}

void table_make_room(struct table *table) {
    for (struct field *field = table->fields; field < table->fields + table->count; field++) {
        if (table->writer->summary->first->fast && field->column.kind == COLUMN_METRIC &&
            strcmp(field->column.metric->role, "instructions") != 0)
            field->error_width = WIDEST_USUAL_ERROR;
        widen(field, WIDEST_USUAL + field->error_width);
    }
}

size_t table_width(const struct table *table) {
    size_t width = 0;
    for (size_t i = 0; i < table->count; i++)
        if (!table->fields[i].hidden) width += table->fields[i].width + TABLE_GAP;
    return width;
}

/* The next column to hide. Among equally important ones it is the rightmost, except that of the
 * columns for wide terminals, rates are hidden before counts. */
static struct field *least_important(const struct table *table) {
    struct field *least = NULL;
    for (struct field *field = table->fields; field < table->fields + table->count; field++) {
        const struct column *column = &field->column;
        if (field->hidden || column->importance == SHOW_ALWAYS) continue;
        if (least && column->importance > least->column.importance) continue;
        bool spare_rate =
            least && least->column.importance == SHOW_IF_ROOMY && least->column.metric->rate;
        if (!spare_rate || column->metric->rate) least = field;
    }
    return least;
}

void table_fit(struct table *table, size_t wanted) {
    size_t screen = table->writer->screen->width;
    for (struct field *least; screen && (least = least_important(table)); least->hidden = true) {
        size_t after = least->column.importance == SHOW_IF_ROOMY && wanted ? ROOMY : wanted;
        if (table_width(table) + after <= screen) return;
    }
}

void table_print_heading(const struct table *table, const char *last) {
    for (const struct field *field = table->fields; field < table->fields + table->count; field++) {
        if (field->hidden) continue;
        text_writer_note_column(table->writer, &field->column);
        text_writer_pad(table->writer, (field > table->fields ? TABLE_GAP : 0) + field->width -
                                           label_width(field->heading));
        text_writer_put(table->writer, STYLE_BOLD, field->heading);
    }
    if (*last) text_writer_pad(table->writer, TABLE_GAP);
    text_writer_put(table->writer, STYLE_BOLD, last);
    fputc('\n', table->writer->out);
}

/* Returns the padding still to print if more follows, so that no line ends in spaces. */
static size_t print_cells(const struct table *table, const struct figures *figures) {
    size_t owed = 0;
    for (const struct field *field = table->fields; field < table->fields + table->count; field++) {
        if (field->hidden) continue;
        struct cell cell = cell_of_column(table->writer->summary, &field->column, figures);
        size_t length = strlen(cell.text), error = error_width(table, &cell);
        size_t room = field->width - field->error_width;
        owed += room > length ? room - length : 0;
        if (length) {
            text_writer_pad(table->writer, owed);
            text_writer_put(table->writer,
                            figures->is_total && !cell.style ? STYLE_BOLD : cell.style, cell.text);
            table->writer->signs |= cell.sign;
            owed = 0;
        }
        if (error) {
            text_writer_put(table->writer, STYLE_FAINT, plus_minus(table));
            text_writer_put(table->writer, STYLE_FAINT, cell.error.text);
        }
        owed += field->error_width > error ? field->error_width - error : 0;
        owed += TABLE_GAP;
    }
    return owed;
}

void table_print_start(const struct table *table, const struct figures *figures) {
    text_writer_pad(table->writer, print_cells(table, figures));
}

void table_print_line(const struct table *table, const struct figures *figures) {
    print_cells(table, figures);
    fputc('\n', table->writer->out);
}

void table_note_hidden(const struct table *table) {
    char *names = NULL;
    for (const struct field *field = table->fields; field < table->fields + table->count; field++)
        if (field->hidden && field->column.importance == SHOW_ASKED_FOR)
            words_add(&names, ", ", field->heading);
    if (names)
        text_writer_note(table->writer, STYLE_PLAIN,
                         "No room for %s: widen the terminal, or use -o FILE.", names);
    free(names);
}
