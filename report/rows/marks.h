/* What is unusual about a row: "exit 1", "released", "3 failed". */
#pragma once

#include "report/rows/row.h"

struct marks {
    char text[320]; /* ASCII, separated by commas; empty if there are none */
    unsigned flags; /* enum process_flag: those that it names */
};

struct marks marks_of_row(const struct repeats *repeats, const struct row *row);
