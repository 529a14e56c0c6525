/* Users' bytes as text that is safe to show: valid UTF-8 (or ASCII), on one line, with control
 * characters and invalid bytes escaped. Each result is the caller's to free. Also how lists
 * and function names are put into words. */
#pragma once

#include <stddef.h>

#include "report/runs/run.h"

enum charset { CHARSET_ASCII, CHARSET_UTF8 };

char *label_escape(const char *text, enum charset charset);

/* The program's name, without its folder. */
char *label_program(const struct args *args, enum charset charset);

/* The whole command line. */
char *label_full(const struct args *args, enum charset charset);

/* The program and what tells it from others of its name, in at most `width` columns. */
char *label_short(const struct args *args, size_t width, enum charset charset);

/* As much of `text` as fits in `width` columns, escaped, with a mark if it was cut. */
char *label_fit(const char *text, size_t width, enum charset charset);

/* What marks a cut. */
const char *label_ellipsis(enum charset charset);

/* The columns that an escaped text takes on a terminal. */
size_t label_width(const char *label);

/* Adds a word to a list in one text, which starts as NULL and is the caller's to free. */
void words_add(char **list, const char *separator, const char *word);

enum { FUNCTION_NAME_LONG = 60 };

/* A demangled function name without its parameters and, if it is still longer than `length` bytes,
 * without its template arguments. Not escaped, and the caller's to free. */
char *function_name_short(const char *function, size_t length);
