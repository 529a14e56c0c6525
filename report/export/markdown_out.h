/* Text in GitHub Flavored Markdown, such that a user's words stay words. A code span is the one
 * place where GitHub makes no link, mention, emoji or formula of them. */
#pragma once

#include <stdio.h>

#include "report/text/text_writer.h"

/* In a table, a | ends the cell even inside a code span. */
enum markdown_place { MARKDOWN_PARAGRAPH, MARKDOWN_CELL };

/* One code span. The text is a label, or is yet to be escaped as one; empty text gives nothing. */
void markdown_code(FILE *out, const char *text, enum markdown_place place);

/* A sentence of papitree's that may quote the user. Each word that could be markup is a code span.
 */
void markdown_words(FILE *out, const char *text, enum markdown_place place);

/* The same as a paragraph, or a heading if `before` is "#### ". Frees the text, which may be NULL.
 */
void markdown_paragraph(FILE *out, const char *before, char *text);

/* A cell of a figure such as *1.4G or <0.1%, with the | that ends it. */
void markdown_figure(FILE *out, const char *figure);

/* The command in a code span, and its facts: `make`: exit 0, 1.46 s, 34 processes */
void markdown_title(FILE *out, const struct row_figures *summary, const struct view *view);

/* Collects lines of the text report, to repeat them in Markdown. */
struct markdown_quote {
    struct text_writer writer;
    char *text;
    size_t size;
};

void markdown_quote_begin(struct markdown_quote *quote, const struct row_figures *summary,
                          const struct view *view);

/* Each writes what was collected and frees it: a paragraph for each line that is not
 * indented, or all as one code block. */
void markdown_quote_as_paragraphs(struct markdown_quote *quote, FILE *out);
void markdown_quote_as_block(struct markdown_quote *quote, FILE *out);
