/* What --data found: the data that the cost falls on, and why. Each line starts with `indent`. */
#pragma once

#include "report/text/text_writer.h"

/* Each prints nothing if there are no data objects. */
void text_data(const struct text_writer *writer, const struct process *process, const char *indent);
void text_data_of_run(const struct text_writer *writer, const struct run *run, const char *indent);
