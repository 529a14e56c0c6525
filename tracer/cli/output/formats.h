/* What each kind of output file holds. The text report, which also goes by its screen, is apart. */
#pragma once

#include <stdio.h>

#include "report/compare/findings.h"
#include "report/table/view.h"
#include "tracer/cli/options.h"

struct format {
    const char *option;
    /* A file has either one run, or the summary of all the repeats. */
    void (*write_run)(FILE *, const struct run *);
    void (*write_summary)(FILE *, struct run *const *runs, size_t count, const struct view *);
    void (*write_comparison)(FILE *, const struct findings *, const struct view *); /* or NULL */
};

extern const struct format formats[FILE_KINDS];
