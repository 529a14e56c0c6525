/* A comparison, for people. */
#pragma once

#include <stdio.h>

#include "report/compare/compare_gate.h"
#include "report/table/view.h"

/* Of the view, only `all_rows` and `full_args` matter. The gates must have been judged. */
void compare_write(FILE *out, const struct comparison *comparison, const struct gates *gates,
                   const struct view *view, const struct screen *screen);

/* A judged gate's verdict, not escaped, for the caller to free. */
char *compare_gate_line(const struct gate *gate);
