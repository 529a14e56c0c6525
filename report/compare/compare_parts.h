/* What the sections of a comparison's text share. */
#pragma once

#include "report/compare/compare.h"
#include "report/text/text_writer.h"

enum { COMPARE_INDENT = 2 };

struct compare_printer {
    const struct comparison *comparison;
    struct text_writer writer;
    struct count *tallies[SIDES]; /* of the processes in hand */
    size_t name_width;            /* of the first column, with its indent */
};

void compare_put_value(struct text_writer *writer, const struct metric *metric, struct value value);

/* One line: the metric, its two figures and the change. */
void compare_put_change(struct compare_printer *printer, const struct pair *pair,
                        const struct change *change);

/* Those that changed, appeared and vanished. */
void compare_put_processes(struct compare_printer *printer);
