/* What each kind of output file holds. */
#pragma once

#include <stdio.h>

#include "report/runs/run.h"
#include "tracer/cli/options.h"

struct format {
    const char *option;
    void (*write_run)(FILE *, const struct run *); /* NULL for the text report */
};

extern const struct format formats[FILE_KINDS];
