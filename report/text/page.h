/* A text report in the writing: its stream, its figures, and how text is styled and wrapped. */
#pragma once

#include <stdio.h>

#include "report/label.h"
#include "report/sheet.h"
#include "report/view.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_WARNING, STYLE_FAILURE };

/* The signs that have been printed, and so need explaining. */
enum sign { SIGN_ESTIMATED = 1, SIGN_PARTIAL = 2, SIGN_IMPOSSIBLE = 4, SIGN_NO_ACCESSES = 8 };

struct page {
    FILE *out;
    const struct sheet *sheet;
    const struct view *view;
    const struct screen *screen;
    enum charset charset;
    unsigned signs;    /* enum sign */
    unsigned flags;    /* enum process_flag, likewise */
    bool in_paragraph; /* the next note needs no empty line before it */
};

struct page page_begin(FILE *out, const struct sheet *sheet, const struct view *view,
                       const struct screen *screen);

/* `text` is already escaped. */
void page_put(const struct page *page, enum style style, const char *text);
void page_pad(const struct page *page, size_t columns);

/* One escaped line, wrapped to a terminal's width. */
void page_line(const struct page *page, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same as part of the paragraph under the tables. */
void page_note(struct page *page, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "s" or "es" for any number but 1. */
const char *page_plural(size_t count, const char *ending);
