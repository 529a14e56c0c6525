/* The numbers of a table, aligned. Measure every line, fit the table to the screen, then print. */
#pragma once

#include "report/table/columns.h"
#include "report/text/text_writer.h"

enum { TABLE_GAP = 2 };

struct table {
    struct text_writer *writer;
    struct field {
        struct column column;
        char *heading;
        size_t width;
        size_t figure_width,
            error_width; /* the widest of each; an error stands right of its figure */
        bool hidden;
    } * fields;
    size_t count;
};

struct table *table_create(struct text_writer *writer, enum subject subject);
void table_destroy(struct table *table);

void table_measure(struct table *table, const struct figures *figures);
/* Gives each column a usual width instead, so that all the intervals of a run line up. */
void table_make_room(struct table *table);

/* Hides the least important columns until `wanted` more fit on the screen. */
void table_fit(struct table *table, size_t wanted);
size_t table_width(const struct table *table);

/* `last` heads what follows the numbers, and may be empty. */
void table_print_heading(const struct table *table, const char *last);
/* The numbers and the gap after them. The caller ends the line. */
void table_print_start(const struct table *table, const struct figures *figures);
/* A line of numbers alone. */
void table_print_line(const struct table *table, const struct figures *figures);

/* Names any hidden column that the user had asked for. */
void table_note_hidden(const struct table *table);
