/* A run as the page's scripts want it: every figure computed, and written as the text writes it. */
#pragma once

#include <stdio.h>

#include "report/runs/run.h"

/* One JSON object. It is no format of its own: only the scripts of the same page read it. */
void html_run_write(FILE *out, const struct run *run);
