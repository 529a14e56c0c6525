/* Pure functions from a run to bytes. The caller checks the stream for errors. */
#pragma once

#include <stdio.h>

#include "report/runs/run.h"

void json_write(FILE *out, const struct run *run);
void csv_write(FILE *out, const struct run *run);
void html_write(FILE *out, const struct run *run);
void trace_write(FILE *out, const struct run *run);
void folded_write(FILE *out, const struct run *run);
