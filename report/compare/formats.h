/* A comparison as text, Markdown or JSON. Of the view, only `all_rows` and `full_args` matter. */
#pragma once

#include <stdio.h>

#include "report/compare/findings.h"
#include "report/table/view.h"

void compare_write_text(FILE *out, const struct findings *findings, const struct view *view,
                        const struct screen *screen);
void compare_write_markdown(FILE *out, const struct findings *findings, const struct view *view);
void compare_write_json(FILE *out, const struct findings *findings, const struct view *view);
