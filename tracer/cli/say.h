/* papitree's own messages, on stderr and escaped for the terminal. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "report/table/view.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

void say(const char *line);

/* Says the cause and the remedy. Returns EXIT_OWN_FAILURE. */
int say_error(const struct error *error);

/* For a mode that prints to stdout: `status`, or its own failure if that was not all written. */
int say_finish(int status);

/* What a stream can show, going by the terminal, the locale and NO_COLOR. */
struct screen screen_of(FILE *stream);
