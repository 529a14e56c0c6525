/* The state of a text report that is being written, and how its lines are styled and wrapped. */
#pragma once

#include <stdio.h>

#include "report/labels/label.h"
#include "report/table/cell.h"
#include "report/table/row_figures.h"
#include "report/table/view.h"

struct text_writer {
    FILE *out;
    const struct row_figures *summary;
    const struct view *view;
    const struct screen *screen;
    enum charset charset;
    unsigned signs;      /* enum sign: those that have been printed */
    unsigned flags;      /* enum process_flag, likewise */
    uint64_t costs;      /* a bit for each event that is a cost, and has had a column */
    bool shares, beside; /* the breakdown has had columns, and so has --contention */
    bool in_paragraph;   /* the next note needs no empty line before it */
};

struct text_writer text_writer_begin(FILE *out, const struct row_figures *summary,
                                     const struct view *view, const struct screen *screen);

/* Remembers what the notes must explain of a column that is being printed. */
void text_writer_note_column(struct text_writer *writer, const struct column *column);

/* `text` is already escaped. */
void text_writer_put(const struct text_writer *writer, enum style style, const char *text);
void text_writer_pad(const struct text_writer *writer, size_t columns);

/* One escaped line, wrapped to a terminal's width. */
void text_writer_line(const struct text_writer *writer, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The rest of a line that is already `column` wide, escaped and wrapped to that column. */
void text_writer_hanging(const struct text_writer *writer, enum style style, size_t column,
                         const char *text);

/* The same as text_writer_line, as part of the paragraph under the tables. */
void text_writer_note(struct text_writer *writer, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "s" or "es" for any number but 1. */
const char *text_writer_plural(size_t count, const char *ending);
