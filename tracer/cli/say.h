/* papitree's own messages, on stderr and escaped for the terminal. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "report/table/view.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Waits until the line is written. */
void say(const char *line);

/* These don't wait for a stalled stderr. The first comes before the command's own output if stderr
 * is ready for it. say_flush waits for all that is queued, and must come before papitree exits. */
void say_before_tracing(const char *line);
void say_while_tracing(const char *line);
void say_flush(void);

/* Says the cause and the remedy. Returns EXIT_OWN_FAILURE. */
int say_error(const struct error *error);

/* For a mode that prints to stdout: `status`, or its own failure if that was not all written. */
int say_finish(int status);

/* What a stream can show, going by the terminal, the locale and NO_COLOR. */
struct screen screen_of(FILE *stream);
