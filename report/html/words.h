/* The texts of both pages, as escaped JSON strings. */
#pragma once

#include <jansson.h>

#include "report/compare/change.h"
#include "report/text/text_writer.h"

/* A page is no terminal, so what it takes from the text is not folded, wrapped or coloured. */
extern const struct screen html_screen;

/* Frees the text. NULL gives NULL. */
json_t *html_text(char *text);

/* For texts that recur: `numbers` is an object that has each once, with its number. Frees the text.
 */
size_t html_number_text(json_t *numbers, char *text);
/* An array of those texts, by number. NULL gives an empty one. */
json_t *html_numbered_texts(json_t *numbers);

/* "L1d misses", "L1d hit rate" or "L1d misses per 1,000 instructions" */
json_t *html_metric_words(const struct metrics *metrics, const struct metric *metric);

/* The CSS class of a change: "better" or "worse", or NULL for one that may be noise. */
const char *html_tone(const struct change *change);

/* A C++ name may run to pages. Such a one loses its parameters and template arguments. Not escaped,
 * and the caller's to free. */
char *html_function_name(const char *function);

/* What a section of the text report prints. `signs` (enum sign) are those that its notes explain.
 */
json_t *html_text_section(const struct row_figures *summary, unsigned signs,
                          void (*section)(struct text_writer *));

/* Sets "command", "facts", "method" and "simulated". */
void html_set_title(json_t *object, const struct row_figures *summary);
